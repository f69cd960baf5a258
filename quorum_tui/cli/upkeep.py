"""`doctor`, `export-runs` and `prune`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from quorum_engine.contracts.errors import ConfigError
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.cli.options import HERE, AsJson, CodingAgentsDir, CredentialsFile, LabDir, ResultsRoot
from quorum_tui.cli.run_options import listed
from quorum_tui.safe_text import safe_line

app = typer.Typer()


@app.command(rich_help_panel="Upkeep")
def doctor(
    rehearse: Annotated[
        bool, Option("--rehearse", help="Also take each installed CLI through the smoke scenario, for free.")
    ] = False,
    coding_agents: Annotated[str | None, Option(metavar="A,B", help="Agents.", show_default="all")] = None,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    coding_agents_dir: CodingAgentsDir = None,
    credentials_file: CredentialsFile = None,
) -> None:
    """Show what is installed and signed in, and how to mend what is not."""
    import asyncio
    import shutil
    import tempfile

    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations import doctor as examination
    from quorum_tui.cli import doctor_view

    opened = Lab(lab, coding_agents_dir=coding_agents_dir, credentials_file=credentials_file)
    with output.console(stderr=True).status("Asking each agent for its version") as status:
        health = asyncio.run(examination.examine(opened, listed(coding_agents)))
        runs = Path(tempfile.mkdtemp(prefix="quorum-doctor-")).resolve() if rehearse else None
        if runs:
            status.update("Rehearsing the smoke scenario")
            asyncio.run(examination.rehearse(opened, health, runs))
            if health.ok:
                shutil.rmtree(runs, ignore_errors=True)
    if as_json:
        output.print_json({"ok": health.ok, **asdict(health)})
    else:
        doctor_view.show(health, runs)
    raise typer.Exit(0 if health.ok else 1)


@app.command("export-runs", rich_help_panel="Upkeep")
def export_runs(
    source: Annotated[str, Argument(metavar="DIR", help="A results folder, a folder of those, a batch or a run.")],
    out: Annotated[Path | None, Option(metavar="DIR", help="The new bundle.")] = None,
    verify: Annotated[bool, Option("--verify", help="Check the bundle DIR against its checksums instead.")] = False,
    superpowers_repo: Annotated[
        Path | None, Option(metavar="DIR", help="Its HEAD is noted for runs that recorded no plugin revision.")
    ] = None,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Write a bundle with no secrets, which `show` and `attach` open on another machine."""
    import asyncio

    from quorum_engine.campaign.versions import revision
    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations import export
    from quorum_engine.store import targets

    with output.exits_with(1):
        if verify:
            problems = export.verify(Path(source))
            _report(as_json, {"ok": not problems, "problems": problems}, problems or [f"{source} is intact."])
            raise typer.Exit(1 if problems else 0)
        if out is None:
            raise ConfigError("say where the bundle goes, with --out DIR")
        opened, folder = Lab(lab), Path(source)
        if not folder.is_dir():
            folder = targets.find_target(source, targets.results_root(lab, results_root))
        head = asyncio.run(revision(superpowers_repo, opened.environment)) if superpowers_repo else None
        with output.working("Exporting"):
            manifest = export.export(folder, out, opened, head)
    _report(as_json, manifest, [f"{figures.count(len(manifest['runs']), 'run')} exported to {out}"])


@app.command(rich_help_panel="Upkeep")
def prune(
    apply: Annotated[bool, Option("--apply", help="Really remove it. Without this, nothing changes.")] = False,
    older_than_days: Annotated[float, Option(min=0, metavar="DAYS", help="Only runs that ended before then.")] = 7,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Free the homes and dependency trees of old runs. Their evidence stays."""
    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations import prune as pruning
    from quorum_engine.store import targets

    root, opened = targets.results_root(lab, results_root), Lab(lab)
    with output.working("Pruning" if apply else "Measuring"):
        found = list(pruning.prunable(root, older_than_days))
        for run in found if apply else ():
            pruning.prune(root, run, opened)
    total = sum(run.bytes for run in found)
    lines = [f"{figures.size(run.bytes):>10}  {run.run_id}" for run in sorted(found, key=lambda run: -run.bytes)[:10]]
    amount = f"{figures.size(total)} in {figures.count(len(found), 'run')}"
    ending = f"Freed {amount}." if apply else f"Would free {amount}; add --apply to do it."
    summary = {"applied": apply, "bytes": total, "runs": [asdict(run) for run in found]}
    _report(
        as_json,
        summary,
        [*lines, ending] if found else [f"Nothing to free in runs older than {older_than_days:g} days."],
    )


def _report(as_json: bool, document: object, lines: list[str]) -> None:
    if as_json:
        output.print_json(document)
    else:
        for line in lines:
            print(line[: len(line) - len(line.lstrip())] + safe_line(line))
