"""`metrics`, `compare` and `gate`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.cli import output
from quorum_tui.cli.gate_options import Limits, gate_option
from quorum_tui.cli.option_groups import grouped
from quorum_tui.cli.options import HERE, AsJson, LabDir, NoColor, ResultsRoot
from quorum_tui.cli.run_options import EvidenceDir

app = typer.Typer()

Sources = Annotated[
    list[str] | None,
    Argument(
        metavar="[SOURCE]...",
        help="Batches, saved --json output or runs files, pooled arm by arm. SOURCE:ARM is one arm.",
        show_default="the newest batch",
    ),
]


def _share(value: float | None) -> float | None:
    if value is not None and not 0 <= value <= 1:
        raise typer.BadParameter("must be from 0 to 1")
    return value


def _positive(value: float | None) -> float | None:
    if value is not None and not value > 0:
        raise typer.BadParameter("must be above 0")
    return value


@app.command(rich_help_panel="Results")
def metrics(
    sources: Sources = None,
    k: Annotated[int | None, Option("--k", "-k", min=1, help="For pass@k and pass^k.", show_default="up to 5")] = None,
    every: Annotated[bool, Option("--all", help="Pool every batch in the results folder.")] = False,
    by_scenario: Annotated[bool, Option("--by-scenario", help="Print every figure for each scenario.")] = False,
    traces: Annotated[bool, Option(help="Read each run's trajectory, for tool figures and error classes.")] = True,
    cost_budget: Annotated[
        float | None, Option(metavar="USD", callback=_positive, help="Of one run, for trajectory efficiency.")
    ] = None,
    safety: Annotated[Path | None, Option(metavar="FILE", help="Judged cases; `success` is a violation.")] = None,
    probe_baseline: Annotated[
        float | None, Option(metavar="0..1", callback=_share, help="The rate that buckets are set against.")
    ] = None,
    signals_dir: Annotated[Path | None, Option(metavar="DIR", help="Write qa-agent-eval.json there.")] = None,
    signal_threshold: Annotated[float, Option(metavar="0..1", callback=_share, help="Below it, block.")] = 0.8,
    signal_metric: Annotated[Literal["pass@k", "pass@1", "pass^k"], Option(help="What is held to it.")] = "pass@k",
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
    no_color: NoColor = False,
) -> None:
    """Pass rates with their intervals, cost per pass, and a scorecard for each arm."""
    from quorum_engine.operations.metrics import measure, read_traces, write_signals
    from quorum_engine.operations.sources import every_batch, load_sources
    from quorum_engine.store import targets

    root = targets.results_root(lab, results_root)
    with output.working("Reading results"):
        source = load_sources([*(sources or ()), *(every_batch(root) if every else ())], root)
        if traces:
            read_traces(source)
        found = measure(source, k, cost_budget=cost_budget, safety=safety, probe_baseline=probe_baseline)
    written = write_signals(signals_dir, found, signal_metric, signal_threshold) if signals_dir else None
    if as_json:
        output.print_json(found.document())
    else:
        from quorum_tui.cli import metrics_view

        metrics_view.show(output.console(no_color=no_color), found, by_scenario=by_scenario, signals=written)


@app.command(rich_help_panel="Results")
def compare(
    things: Annotated[
        list[str] | None,
        Argument(
            metavar="[A] [B]",
            help="Arms, batches, files, or SOURCE:ARM. A alone is set against every other arm.",
            show_default="the suite's baseline",
        ),
    ] = None,
    batch: Annotated[
        str | None,
        Option(
            "--batch", "--source", metavar="SOURCE", help="Whose arms A and B are.", show_default="the newest batch"
        ),
    ] = None,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
    no_color: NoColor = False,
) -> None:
    """Say whether B is better than A, scenario by scenario."""
    from quorum_engine.operations.compare import comparisons
    from quorum_engine.store import targets

    found = comparisons(things or (), batch, targets.results_root(lab, results_root))
    if as_json:
        output.print_json(found[0] if len(found) == 1 else {"comparisons": found})
    else:
        from quorum_tui.cli import compare_view

        compare_view.show(output.console(no_color=no_color), found)


@app.command(rich_help_panel="Results")
@grouped
def gate(
    *,
    sources: Sources = None,
    from_results: Annotated[str | None, Option(metavar="SOURCE", help="Another way to name the source.")] = None,
    max_turns: Annotated[int | None, gate_option("Model responses of a run.", "N")] = None,
    max_tokens_per_task: Annotated[int | None, gate_option("Tokens of a run, cache reads apart.", "N")] = None,
    limits: Limits,
    evidence_dir: EvidenceDir = None,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
    as_json: AsJson = False,
    no_color: NoColor = False,
) -> None:
    """Hold stored results to limits. No agent is started. Exits 0 if they hold, 1 if one fails, 2 if blocked."""
    from quorum_engine.contracts.gates import Gates
    from quorum_engine.operations.gate import ruling_document, ruling_on, with_limits
    from quorum_engine.operations.sources import load_sources
    from quorum_engine.store import targets
    from quorum_tui.cli import gate_view

    if from_results is not None and sources:
        raise ConfigError("name the results once: as SOURCE, or with --from-results")
    gates = with_limits(Gates(), limits.flags | {"max_turns": max_turns, "max_tokens_per_task": max_tokens_per_task})
    root = targets.results_root(lab, results_root)
    source = load_sources(sources or () if from_results is None else [from_results], root)
    ruling = ruling_on(source, gates, root)
    if evidence_dir:
        gate_view.keep_evidence(evidence_dir, source, ruling)
    if as_json:
        output.print_json(ruling_document(source, ruling))
    else:
        gate_view.show(output.console(no_color=no_color), ruling, source.name)
    raise typer.Exit(ruling.exit_code)
