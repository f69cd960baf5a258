"""Writes what a reviewer needs to check each run, into a folder that CI can keep."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from quorum_engine.analysis.gates import Ruling
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.verdict import CheckRecord, Verdict
from quorum_engine.operations.gate import ruling_document
from quorum_engine.operations.saved_results import sample_document
from quorum_engine.operations.sources import Source
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.store.runs import read_json, read_verdict, verdict_path
from quorum_engine.trace.atif_import import from_atif
from quorum_engine.trace.trace import Trace

SUMMARY = "summary.json"


def prepare(folder: Path) -> None:
    """So that a folder that cannot be made is found before anything is spent."""
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)


def write_evidence(folder: Path, source: Source, ruling: Ruling) -> int:
    """A folder for each counted run, and a summary. Returns the number of runs whose own files could not be read."""
    prepare(folder)
    lacking = 0
    with _writing(folder):
        for group in source.groups:
            for sample in group.samples:
                run_dir = source.folders.get(sample.run_id or "")
                if run_dir and (verdict := _verdict(run_dir)):
                    facts = {"arm": group.name, "mode": group.mode, "reason": verdict.final_reason}
                    (target := folder / run_dir.name).mkdir(exist_ok=True)
                    for name, data in (*_files(run_dir, verdict), (SUMMARY, pretty(sample_document(sample) | facts))):
                        write_atomic(target / name, data)
                else:
                    lacking += sample.status not in ("unfinished", "settled")
        write_atomic(folder / SUMMARY, pretty(ruling_document(source, ruling)))
    return lacking


def stored_trace(run_dir: Path) -> Trace | None:
    with suppress(ConfigError, ValueError):
        return from_atif(read_json(run_dir / layout.TRAJECTORY))
    return None


@contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"--evidence-dir: cannot write in {folder}: {error.strerror}") from error


def _verdict(run_dir: Path) -> Verdict | None:
    with suppress(ConfigError):
        return read_verdict(run_dir)
    return None


def _files(run_dir: Path, verdict: Verdict) -> Iterator[tuple[str, bytes]]:
    """What is not known gets no file, since an empty one would say that nothing happened."""
    if verdict.changes:
        yield "patch.diff", _stored(run_dir / layout.DIFF)
        lines = (f"{file.status}\t+{file.added}\t-{file.removed}\t{file.path}\n" for file in verdict.changes.files)
        yield "changed-files.txt", "".join(lines).encode()
    printed = _stored(verdict_path(run_dir).with_name(layout.CHECK_OUTPUT)) or _stored(run_dir / layout.CHECK_OUTPUT)
    checks = "".join(map(_check_line, verdict.checks))
    yield "verifier-output.txt", f"{checks}{verdict.final}: {verdict.final_reason}\n\n".encode() + printed
    if (trace := stored_trace(run_dir)) and trace.replies:
        yield "final-message.txt", f"{trace.replies[-1].text}\n".encode()
    elif output := _stored(run_dir / layout.OUTPUT):
        yield "final-message.txt", output


def _check_line(check: CheckRecord) -> str:
    result = "broken" if check.broken else "passed" if check.passed else "failed"
    return f"{check.phase} {result}: {check.line}{f' ({check.detail})' if check.detail else ''}\n"


def _stored(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""
