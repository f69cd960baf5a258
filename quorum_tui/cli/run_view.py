"""One run's verdict as text or JSON."""

from pathlib import Path

from rich.console import Console
from rich.text import Text

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.contracts.economics import Side
from quorum_engine.contracts.verdict import CheckRecord, Verdict
from quorum_engine.store.runs import read_json, read_verdict, verdict_path
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.safe_text import safe, safe_line

_LABEL = 10
_JUDGED = {"pass": "pass", "fail": "fail"}


def show(run_dir: Path, *, as_json: bool = False, quiet: bool = False, no_color: bool = False) -> None:
    if as_json:
        output.print_json(read_json(verdict_path(run_dir)))
    elif verdict := read_verdict(run_dir):
        console = output.console(no_color=no_color)
        if not quiet:
            _row(console, "run", run_dir.name)
            _row(console, "scenario", verdict.scenario)
            _row(console, "agent", _agent(verdict))
        _row(console, "final", Text(verdict.final, f"bold {figures.COLOURS[verdict.final]}"))
        _row(console, "reason", verdict.final_reason)
        if not quiet:
            _details(console, verdict)
            _judge(console, verdict)
            _checks(console, verdict)
            _economics(console, verdict)


def _row(console: Console, label: str, value: str | Text | None) -> None:
    if value:
        text = value if isinstance(value, Text) else safe_line(value, 2000)
        console.print(Text.assemble((label.ljust(_LABEL), "dim"), text), soft_wrap=True)


def _agent(verdict: Verdict) -> str:
    credential = None if verdict.credential == "none" else verdict.credential
    parts = (verdict.coding_agent, credential, verdict.plugin, verdict.provenance.agent_cli_version)
    return " · ".join(filter(None, parts))


def _details(console: Console, verdict: Verdict) -> None:
    outcome = outcome_of(verdict)
    if verdict.error:
        _row(console, "stage", " · ".join(filter(None, (verdict.error.stage, verdict.error.cause))))
        _row(console, "error", None if verdict.error.message in verdict.final_reason else verdict.error.message)
    _row(console, "triage", outcome.triage)
    _row(console, "score", None if verdict.score is None else f"{verdict.score:.4g}")
    if changes := verdict.changes:
        _row(
            console,
            "changed",
            f"{figures.count(len(changes.files), 'file')}, {figures.count(changes.diff_lines, 'line')}",
        )
    _row(console, "time", figures.duration(outcome.seconds) if outcome.seconds else None)
    _row(console, "regraded", verdict.regraded_at and f"{verdict.regraded_at}; the original is verdict.json")
    for note in verdict.notes:
        _row(console, "note", note)


def _judge(console: Console, verdict: Verdict) -> None:
    if judgement := verdict.gauntlet:
        console.print(Text.assemble("\n", ("Judge", "bold"), f"  {judgement.status}"))
        for text in filter(None, (judgement.summary, judgement.reasoning)):
            console.print(_indented(text, 2))
        for one in judgement.criteria:
            console.print(
                Text.assemble("  ", _glyph(_JUDGED.get(one.verdict, "indeterminate")), safe_line(one.criterion))
            )
            console.print(
                _indented(" ".join((one.evidence, *(f"[{cited}]" for cited in one.citations))), 6), style="dim"
            )


def _checks(console: Console, verdict: Verdict) -> None:
    if verdict.checks:
        console.print("\nChecks", style="bold")
    for record in verdict.checks:
        weight = "" if record.weight == 1 else f"  ×{record.weight:g}"
        line = Text.assemble((f"  {record.phase:5}", "dim"), _glyph(_result(record)), safe_line(record.line, 300))
        console.print(line.append(weight, "dim"), soft_wrap=True)
        if record.detail and not record.passed:
            console.print(_indented(record.detail, 11), style="dim", soft_wrap=True)


def _result(record: CheckRecord) -> str:
    return "indeterminate" if record.broken else "pass" if record.passed else "fail"


def _economics(console: Console, verdict: Verdict) -> None:
    if economics := verdict.economics:
        console.print(Text.assemble("\n", ("Cost", "bold"), "" if verdict.mode == "live" else "  simulated"))
        for label, side in (("  agent", economics.coding_agent), ("  QA", economics.gauntlet)):
            _row(console, label, _side(side) if side else None)
        if economics.coding_agent and economics.gauntlet:
            total = economics.total_est_cost_usd
            _row(console, "  total", "incomplete" if total is None else figures.dollars(total, economics.partial))


def _side(side: Side) -> str:
    tokens = side.tokens
    buckets = {"in": tokens.input, "out": tokens.output, "cache write": tokens.cache_create, "read": tokens.cache_read}
    known = figures.dollars(side.est_cost_usd, side.uncounted is not None)
    cost = "unpriced" if side.has_unpriced_model or side.est_cost_usd is None else known
    split = ", ".join(f"{figures.tokens(count)} {name}" for name, count in buckets.items() if count)
    return " · ".join(filter(None, (cost, split, side.model)))


def _glyph(final: str) -> tuple[str, str]:
    return f"{figures.GLYPHS[final]} ", figures.COLOURS[final]


def _indented(text: str, columns: int) -> str:
    return "\n".join(" " * columns + line for line in safe(text[:4000]).strip().splitlines())
