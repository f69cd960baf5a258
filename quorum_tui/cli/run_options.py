"""The options that `run` and `run-all` share. Those of `Choices` are named for the Suite fields that they set."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from quorum_tui.cli.options import HERE, AsJson, CodingAgentsDir, CredentialsFile, LabDir, ResultsRoot, ScenariosRoot


def _option(panel: str, text: str, *names: str, metavar: str | None = None, default: str | bool = False) -> Any:
    return Option(*names, help=text, metavar=metavar, rich_help_panel=panel, show_default=default)


_HOW, _LIMITS = "How to run", "Limits"
Jobs = Annotated[int | None, _option(_HOW, "Runs at once.", metavar="N", default="8 for each host")]
BudgetUsd = Annotated[float | None, _option(_LIMITS, "Agent and QA spend for the whole batch.", metavar="USD")]
EvidenceDir = Annotated[Path | None, _option("Gates", "Write each run's patch and check output there.", metavar="DIR")]


@dataclass
class Choices:
    plugins: Annotated[
        list[str] | None,
        _option(_HOW, "The plugin under test; repeat it for more arms.", "--plugin", metavar="DIR[@REF]|none"),
    ] = None
    repeat: Annotated[int | None, _option(_HOW, "Runs per cell.", metavar="N", default="1")] = None
    jobs: Jobs = None
    hosts: Annotated[
        list[str] | None,
        _option(_HOW, "Where runs execute: an SSH host, `ray` or `local`; repeatable.", "--host", metavar="NAME"),
    ] = None
    driver: Annotated[Literal["script", "qa", "gauntlet"] | None, _option(_HOW, "Overrides the stories.")] = None
    rehearse: Annotated[bool | None, _option(_HOW, "Use the scripted model: no key, no cost.", "--rehearse")] = None
    grader_model: Annotated[str | None, _option(_HOW, "The QA agent's model.", metavar="MODEL")] = None
    grader_credential: Annotated[str | None, _option(_HOW, "The QA agent's credential.", metavar="NAME")] = None
    retries: Annotated[int | None, _option(_HOW, "Attempts added after provider trouble.", metavar="N")] = None
    on_rate_limit: Annotated[
        Literal["skip", "wait"] | None, _option(_HOW, "What a rate-limited key's queue does.", default="skip")
    ] = None
    budget_usd: BudgetUsd = None
    max_turns: Annotated[int | None, _option(_LIMITS, "Model responses per run.", metavar="N")] = None
    max_tokens: Annotated[
        int | None, _option(_LIMITS, "Tokens per run, cache reads apart.", "--max-tokens-per-task", metavar="N")
    ] = None
    max_run_cost_usd: Annotated[float | None, _option(_LIMITS, "Agent spend per run.", metavar="USD")] = None


@dataclass
class Watching:
    detach: Annotated[bool, _option(_HOW, "Start in the background, and return.", "--detach")] = False
    tui: Annotated[bool, _option(_HOW, "Start in the background, and open the cockpit.", "--tui")] = False
    heartbeat_seconds: Annotated[
        float, Option(min=0, metavar="S", help="Between lines that show it is alive; 0 for none.", rich_help_panel=_HOW)
    ] = 30
    evidence_dir: EvidenceDir = None
    junit: Annotated[Path | None, Option(metavar="FILE", help="Write JUnit XML, however the batch ends.")] = None
    as_json: AsJson = False


@dataclass
class Setting:
    sandbox: Annotated[Literal["auto", "none"], _option(_HOW, "`none` lets agents read all that you can.")] = "auto"
    on: Annotated[str | None, _option(_HOW, "Put the engine itself on this SSH host.", metavar="HOST")] = None
    dry_run: Annotated[bool, _option(_HOW, "Print the matrix and an estimate; start nothing.", "--dry-run")] = False
    lab: LabDir = HERE
    scenarios_root: ScenariosRoot = None
    coding_agents_dir: CodingAgentsDir = None
    credentials_file: CredentialsFile = None
    out_root: ResultsRoot = None


def listed(text: str | None) -> list[str] | None:
    """The items of a comma list. An empty one is a mistake: it must not come to mean everything."""
    from quorum_engine.contracts.errors import ConfigError

    if text is None:
        return None
    if items := [item.strip() for item in text.split(",") if item.strip()]:
        return items
    raise ConfigError(f"{text!r} is an empty selection; name something, or leave the option out")


def from_here(plugin: str) -> str:
    """A plugin named on the command line is relative to the working directory, not to the lab."""
    return plugin if plugin == "none" or plugin.startswith("~") else str(Path.cwd() / plugin)
