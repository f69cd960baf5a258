"""`report` and `dashboard`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from quorum_tui.cli.options import HERE, AsJson, LabDir, ResultsRoot

app = typer.Typer()

Batch = Annotated[str | None, Argument(help="A batch's id or folder.", show_default="the newest")]


@app.command(rich_help_panel="Results")
def report(
    batch: Batch = None,
    out: Annotated[
        list[Path] | None,
        Option("--out", "-o", metavar="FILE", help="A .html, .md, .xml or .csv file to write; repeat it for more."),
    ] = None,
    format: Annotated[
        Literal["html", "markdown", "md", "junit", "csv"] | None,
        Option(help="The format, whatever the file's ending. Without --out it goes to standard output."),
    ] = None,
    evidence_runs: Annotated[
        int, Option(min=0, metavar="N", help="Runs whose checks, diff and conversation the HTML file holds.")
    ] = 500,
    as_json: AsJson = False,
    lab: LabDir = HERE,
    results_root: ResultsRoot = None,
) -> None:
    """Write a batch as one HTML file, or as Markdown, JUnit or CSV."""
    from quorum_engine.store import targets
    from quorum_tui.cli import report_files

    batch_dir = targets.find_batch(batch, targets.results_root(lab, results_root))
    report_files.write(batch_dir, out or [], format, evidence_runs, as_json=as_json)


@app.command(rich_help_panel="Results")
def dashboard(
    batch: Batch = None,
    port: Annotated[
        int | None,
        Option(min=0, max=65535, metavar="N", help="0 for any.", show_default="8787, or any if that is taken"),
    ] = None,
    results: Annotated[
        Path | None,
        Option(
            "--results",
            "--results-root",
            "--out-root",
            metavar="DIR",
            help="Where results are.",
            show_default="LAB/results",
        ),
    ] = None,
    lab: Annotated[
        Path, Option("--lab", "--root", metavar="DIR", help="The lab.", show_default="the working directory")
    ] = HERE,
    manifest: Annotated[
        Path | None, Option(metavar="FILE", help="A grid manifest: also list its cells that the batch lacks.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Serve a batch's report live and read-only, on 127.0.0.1, at an address with a token."""
    import asyncio
    from contextlib import suppress

    from quorum_engine.campaign.history import load_state
    from quorum_engine.campaign.local_client import LocalClient
    from quorum_engine.operations.report import eligible_cells
    from quorum_engine.store import targets
    from quorum_tui.cli import output
    from quorum_tui.safe_text import safe_line
    from quorum_tui.web.dashboard import Dashboard

    batch_dir = targets.find_batch(batch, targets.results_root(lab, results))
    id, lab_cells = load_state(batch_dir).id, eligible_cells(manifest) if manifest else []

    def announce(url: str) -> None:
        if as_json:
            output.print_json({"id": id, "url": url})
        else:
            print(f"{url}\nServing {safe_line(id)}. Keep the address private. Ctrl+C ends only this page.", flush=True)

    async def serve() -> None:
        async with LocalClient(batch_dir) as client:
            await Dashboard(client, lab_cells).serve(port, announce)

    with suppress(KeyboardInterrupt):
        asyncio.run(serve())
