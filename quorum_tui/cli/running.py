"""`run`, `run-all` and `demo`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from quorum_tui.cli.gate_options import Limits
from quorum_tui.cli.option_groups import grouped
from quorum_tui.cli.options import HERE, AsJson, ResultsRoot
from quorum_tui.cli.run_options import Choices, Setting, Watching, listed

app = typer.Typer()


@app.command(rich_help_panel="Run")
def demo(
    headless: Annotated[bool, Option("--headless", help="Print progress lines, at full speed.")] = False,
    out_root: ResultsRoot = None,
    as_json: AsJson = False,
) -> None:
    """Watch a real offline campaign. It needs no key and no agent CLI."""
    from quorum_engine.store.targets import results_root
    from quorum_tui.cli import launching

    raise typer.Exit(launching.demo(results_root(HERE, out_root), headless=headless, as_json=as_json))


@app.command(rich_help_panel="Run")
@grouped
def run(
    *,
    scenario: Annotated[str, Argument(help="A scenario's name, or the path of its folder.")],
    coding_agent: Annotated[str, Option(metavar="NAME", help="The agent under test.")],
    credential: Annotated[str | None, Option(metavar="NAME", show_default="the agent's", help="What it uses.")] = None,
    system: Annotated[str, Option("--os", metavar="linux", help="`linux` is this machine, macOS too.")] = "linux",
    choices: Choices,
    limits: Limits,
    watching: Watching,
    setting: Setting,
) -> None:
    """Run one scenario with one agent, and print its verdict."""
    from quorum_engine.contracts.errors import ConfigError
    from quorum_tui.cli import launching

    if system.lower() != "linux":
        raise ConfigError(f"--os {system} is not supported: agents run on Linux and macOS, both named `linux`")
    selection = {"coding_agents": [coding_agent], "credentials": [credential] if credential else None}
    raise typer.Exit(launching.run_one(scenario, selection, choices, limits, watching, setting))


@app.command("run-all", rich_help_panel="Run")
@grouped
def run_all(
    *,
    suite: Annotated[str | None, Argument(help="A suite file, or its name in suites/. Options override it.")] = None,
    coding_agents: Annotated[
        str | None, Option(metavar="A,B", help="Agents.", show_default="every real agent that is available")
    ] = None,
    credentials: Annotated[str | None, Option(metavar="A,B", help="Credentials.", show_default="the agent's")] = None,
    scenarios: Annotated[str | None, Option(metavar="A,B", help="Scenarios.", show_default="all")] = None,
    tags: Annotated[str | None, Option(metavar="A,B", help="Only scenarios with one of these tags.")] = None,
    tier: Annotated[Literal["sentinel", "full", "adhoc"] | None, Option(help="Only scenarios of this tier.")] = None,
    include_drafts: Annotated[bool | None, Option("--include-drafts", help="Run drafts too.")] = None,
    after_smoke: Annotated[
        str | None, Option(metavar="SCENARIO", help="Run the rest only for arms that pass this one.")
    ] = None,
    stop_early: Annotated[
        bool | None,
        Option("--stop-early/--no-stop-early", help="Skip the rest once --min-pass-rate, or A against B, is settled."),
    ] = None,
    choices: Choices,
    limits: Limits,
    watching: Watching,
    setting: Setting,
) -> None:
    """Run scenarios × agents × credentials × plugins."""
    from quorum_tui.cli import launching

    selection = {
        "coding_agents": listed(coding_agents),
        "credentials": listed(credentials),
        "scenarios": listed(scenarios),
        "tags": listed(tags),
        "tier": tier,
        "include_drafts": include_drafts,
        "after_smoke": after_smoke,
        "stop_early": stop_early,
    }
    raise typer.Exit(launching.run_all(suite, selection, choices, limits, watching, setting))
