"""Writes the files of `quorum report`."""

import asyncio
import sys
from pathlib import Path

from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.operations.report import refuse_unwritable, save, stored_report
from quorum_tui.cli import output
from quorum_tui.safe_text import safe_line

_BY_ENDING = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".markdown": "markdown",
    ".xml": "junit",
    ".csv": "csv",
}


def write(batch_dir: Path, paths: list[Path], format: str | None, evidence_runs: int, *, as_json: bool) -> None:
    state = load_state(batch_dir)
    if paths == [Path("-")] or (format and not paths):
        if as_json:
            raise ConfigError("--json and the report cannot share standard output; name a file with --out")
        sys.stdout.buffer.write(_render(format or "html", state, batch_dir, evidence_runs))
        return
    paths = paths or ([] if as_json else [Path(f"{batch_dir.name}.html")])
    formats = {path: format or _format_of(path) for path in paths}
    for path in paths:
        refuse_unwritable(path, "--out")
    for path, chosen in formats.items():
        with output.working("Writing the report"):
            save(path, _render(chosen, state, batch_dir, evidence_runs), "--out")
        if not as_json:
            print(safe_line(str(path.absolute())))
    if as_json:
        report, files = stored_report(state, batch_dir), [str(path.absolute()) for path in formats]
        figures = {"groups": report.arms, "comparisons": report.comparisons, "gate": report.ruling}
        output.print_json({"id": state.id, "files": files, **figures})


def _format_of(path: Path) -> str:
    if path.suffix.lower() not in _BY_ENDING:
        raise ConfigError(f"--out: {path} does not end in .html, .md, .xml or .csv; say what it is with --format")
    return _BY_ENDING[path.suffix.lower()]


def _render(format: str, state: BatchState, batch_dir: Path, evidence_runs: int) -> bytes:
    from quorum_tui.web import junit, markdown, spreadsheet

    if format == "html":
        from quorum_engine.campaign.local_client import LocalClient
        from quorum_tui.web.page import render_file

        return asyncio.run(render_file(stored_report(state, batch_dir), LocalClient(batch_dir), evidence_runs))
    if format in ("markdown", "md"):
        return markdown.render(stored_report(state, batch_dir))
    return junit.render(state) if format == "junit" else spreadsheet.render(state)
