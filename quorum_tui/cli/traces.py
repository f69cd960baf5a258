"""`quorum trace`: reads an agent's session log, whether or not quorum ran the agent."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, BinaryIO

import typer

from quorum_tui.cli.options import HERE, AsJson, LabDir, ResultsRoot

if TYPE_CHECKING:
    from quorum_engine.operations.traces import Summary

app = typer.Typer()
trace = typer.Typer(help="Read an agent's session log or a trajectory.")
app.add_typer(trace, name="trace", rich_help_panel="Results")

Source = Annotated[
    str, typer.Argument(metavar="PATH", help="A log file, a log folder, a run's folder, or - for stdin.")
]
Format = Annotated[
    str | None,
    typer.Option("--format", metavar="F", help="An agent family, atif, otel or agentdojo.", show_default="detected"),
]
Runs = Annotated[
    str,
    typer.Argument(metavar="PATH", help="A log, a run or a batch (folder or id), a runs file, text, or - for stdin."),
]
RunsFormat = Annotated[
    str | None,
    typer.Option(
        "--format",
        metavar="F",
        help="An agent family, atif, otel, agentdojo, events, runs or text.",
        show_default="detected",
    ),
]
_BUCKETS = {"input": "input", "cache_create": "cache writes", "cache_read": "cache reads", "output": "output"}


@trace.command()
def summary(path: Source, format: Format = None, as_json: AsJson = False) -> None:
    """Count a session's tool calls and tokens, subagents' included."""
    from quorum_engine.operations.traces import open_log, summarise
    from quorum_tui.cli import output

    with open_log(_source(path), format) as log:
        counted = summarise(log)
    tokens = {bucket: getattr(counted.tokens, bucket, None) for bucket in _BUCKETS}
    if as_json:
        output.print_json({"tool_calls": sum(counted.tools.values()), **vars(counted), "tokens": tokens})
    else:
        print("\n".join(_describe(counted, tokens)))


@trace.command("import")
def import_(
    path: Source,
    format: Format = None,
    out: Annotated[Path | None, typer.Option("--out", "-o", metavar="FILE", help="Write to a file.")] = None,
    as_json: AsJson = False,
) -> None:
    """Convert a session to an ATIF trajectory, on standard output."""
    from quorum_engine.contracts.errors import ConfigError
    from quorum_engine.operations.traces import open_log, trajectory
    from quorum_engine.store.files import pretty, write_atomic
    from quorum_tui.cli import output

    with open_log(_source(path), format) as log:
        document = trajectory(log)
    if out is None:
        output.print_json(document)
        return
    try:
        write_atomic(out, pretty(document))
    except (OSError, ValueError) as error:
        raise ConfigError(f"--out: cannot write {out}: {getattr(error, 'strerror', None) or error}") from error
    if as_json:
        output.print_json({"out": str(out), "format": log.format, "steps": len(document["steps"])})


@trace.command()
def replay(
    path: Runs, format: RunsFormat = None, as_json: AsJson = False, lab: LabDir = HERE, results: ResultsRoot = None
) -> None:
    """List a run's tool calls, writes, retries and ending, in order. Nothing is executed."""
    from quorum_engine.operations.cases import cases
    from quorum_engine.store.targets import results_root
    from quorum_tui.cli import trace_view

    trace_view.replay(cases(_source(path), format, results_root(lab, results)), path, as_json=as_json)


@trace.command()
def diagnose(
    path: Runs, format: RunsFormat = None, as_json: AsJson = False, lab: LabDir = HERE, results: ResultsRoot = None
) -> None:
    """Find loops, halts, tool misuse and goal drift, and name a failure's class."""
    from quorum_engine.operations.cases import cases
    from quorum_engine.store.targets import results_root
    from quorum_tui.cli import trace_view

    trace_view.diagnose(cases(_source(path), format, results_root(lab, results)), as_json=as_json)


@trace.command()
def align(
    run: Annotated[str, typer.Argument(help="A run's folder or id.")],
    other: Annotated[str | None, typer.Argument(help="Another run.", show_default="a pass of its scenario")] = None,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    results: ResultsRoot = None,
) -> None:
    """Put two runs' tool calls side by side, and say where they part."""
    from quorum_engine.operations.parting import aligned
    from quorum_engine.store.targets import results_root
    from quorum_tui.cli import trace_view

    trace_view.alignment(aligned(run, other, results_root(lab, results)), as_json=as_json)


def _source(path: str) -> Path | BinaryIO:
    return sys.stdin.buffer if path == "-" else Path(path)


def _describe(counted: "Summary", tokens: dict[str, int | None]) -> list[str]:
    from quorum_tui.safe_text import safe_line

    def row(label: str, count: int | None, indent: str = "") -> str:
        return f"{indent + safe_line(label, 60):<24} {'unknown' if count is None else f'{count:,}':>14}"

    return [
        safe_line(" · ".join([counted.format, *counted.models])),
        row("tool calls", sum(counted.tools.values())),
        *(row(name, count, "  ") for name, count in counted.tools.items()),
        row("tokens", counted.tokens.total if counted.tokens else None),
        *(row(_BUCKETS[bucket], count, "  ") for bucket, count in tokens.items() if count is not None),
        *([row("unreadable records", counted.unreadable)] if counted.unreadable else []),
    ]
