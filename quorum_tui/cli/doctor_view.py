"""What `doctor` prints."""

from pathlib import Path

from rich.table import Table
from rich.text import Text

from quorum_engine.operations.doctor import AgentHealth, Health
from quorum_tui.cli import output
from quorum_tui.safe_text import safe_line


def show(health: Health, rehearsals: Path | None) -> None:
    console = output.console()
    sandbox = _good(f"{health.sandbox} works") if health.sandbox else _bad("none")
    console.print(Text.assemble(("sandbox  ", "bold"), sandbox, "\n"))
    table = Table("agent", "installed", "credential", *(["rehearsal"] if rehearsals else []), box=None, pad_edge=False)
    for agent in sorted(health.agents, key=lambda agent: bool(agent.gaps)):
        table.add_row(safe_line(agent.name), *_cells(agent)[: 3 if rehearsals else 2])
    console.print(table)
    advice = [("sandbox", str(health.sandbox_gap))] if health.sandbox_gap else []
    for agent in health.agents:
        if agent.rehearsal and agent.rehearsal.problem and rehearsals:
            advice.append(
                (agent.name, f"{agent.rehearsal.problem}; see `quorum show {rehearsals / agent.rehearsal.run_id}`")
            )
        advice += [(agent.name, str(gap)) for gap in agent.gaps]
        if not agent.signed_in and agent.ready_credentials:
            advice.append((agent.name, f"or use a credential that is ready: {', '.join(agent.ready_credentials)}"))
    if advice:
        console.print("\nTo mend", style="bold")
    width = max((len(name) for name, _ in advice), default=0)
    for name, text in advice:
        console.print(Text.assemble((f"{safe_line(name):{width}}  ", "dim"), safe_line(text)), soft_wrap=True)


def _cells(agent: AgentHealth) -> list[Text]:
    installed = _good(agent.version or "yes") if agent.installed else _absent("unavailable")
    credential = (
        _good(agent.credential or "needs none") if agent.signed_in else _absent(f"{agent.credential}: unavailable")
    )
    if agent.rehearsal is None:
        return [installed, credential, _absent("not tried")]
    return [installed, credential, _bad("failed") if agent.rehearsal.problem else _good("passed")]


def _good(text: str) -> Text:
    return Text.assemble(("✓ ", "green"), safe_line(text, 40))


def _bad(text: str) -> Text:
    return Text(f"✗ {text}", "red")


def _absent(text: str) -> Text:
    return Text(f"— {safe_line(text)}", "dim")
