"""Finds the runs that `quorum trace replay` and `diagnose` are pointed at, as events."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

from quorum_engine.analysis.conduct import error_class
from quorum_engine.analysis.diagnosis import Case
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.operations.imported_runs import has_passed
from quorum_engine.operations.runs_file import read_results_file
from quorum_engine.operations.sources import TASK_RUNS
from quorum_engine.operations.trace_formats import detect_format, named_format, sample_records
from quorum_engine.operations.traces import on_disk, open_log
from quorum_engine.sandbox import layout
from quorum_engine.store.targets import BATCHES, find_target, is_batch
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.documents import as_text, read_items, read_text
from quorum_engine.trace.events import Event, events_of, is_event, read_events
from quorum_engine.trace.trace import Trace

_STARTS_AS_JSON = re.compile(r'\s*(?:\{|\[\s*[{["])')
_ENDINGS = dict.fromkeys(("fail", "failed", "failure", "error", "timeout", "timed_out"), True)
_ENDINGS |= dict.fromkeys(("pass", "passed", "success"), False)


def cases(source: Path | BinaryIO, format: str | None, root: Path) -> Iterator[Case]:
    """`source` is also a run or a batch, by its folder or by its id under `root`. Raises ConfigError."""
    if format and format not in _READERS:
        named_format(format)
    if isinstance(source, Path) and (folder := _results_folder(source, root)):
        from quorum_engine.operations.run_cases import batch_cases, run_case

        yield from batch_cases(folder) if is_batch(folder) else [run_case(folder, format)]
        return
    name, id = (str(source), source.stem) if isinstance(source, Path) else ("standard input", "stdin")
    with ExitStack() as stack:
        path = source
        try:
            path = on_disk(source, stack)
            path = path / TASK_RUNS if (path / TASK_RUNS).is_file() else path
            format = format or _detect(path)
            yield from _READERS[format](path, id) if format in _READERS else [_of_log(path, id, format)]
        except (OSError, ValueError) as error:
            raise ConfigError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
        except ConfigError as error:
            raise error if isinstance(source, Path) else ConfigError(str(error).replace(str(path), name)) from None


def _results_folder(source: Path, root: Path) -> Path | None:
    if not os.path.exists(source):
        try:
            return find_target(str(source), root)
        except (ConfigError, OSError) as error:
            raise ConfigError(f"{source}: no such file, and no finished run or batch so named under {root}") from error
    is_result = source.name == layout.VERDICT or (source / layout.VERDICT).is_file() or is_batch(source)
    return find_target(str(source), root) if is_result or (source / BATCHES).is_dir() else None


def _detect(path: Path) -> str:
    if "task_id" not in next(sample_records(path), {}) and (found := detect_format(path)):
        return found.name
    if not path.is_dir():
        if not (path.suffix.lower() == ".json" or _STARTS_AS_JSON.match(read_text(path))):
            return "text"
        first = next(iter(read_items(path)), None)
        if isinstance(first, dict) and first.keys() & {"task_id", "runs"}:
            return "runs"
        if is_event(first) or (isinstance(first, dict) and "events" in first):
            return "events"
    raise ValueError("no trace of a known format is there; name one with --format")


def _of_log(path: Path, id: str, format: str) -> Case:
    with open_log(path, format) as log:
        trace = Trace(log.events)
    status = None
    if format == "agentdojo" and isinstance(run := read_items(path)[0], dict):
        with suppress(ValueError):
            status = "pass" if has_passed(run) else "fail"
    gaps = [f"{len(trace.unreadable):,} of its records could not be read"] if trace.unreadable else []
    return replace(_of_events(id, events_of(trace, id, status)), gaps=gaps)


def _of_events(id: str, events: list[Event]) -> Case:
    status = next((event.params.get("status") for event in reversed(events) if event.type == "task_end"), None)
    failed = _ENDINGS.get(as_text(status).lower())
    return Case(id, events, failed=failed, error_class=error_class(events) if failed else None)


def _events_file(path: Path, id: str) -> Iterator[Case]:
    items, runs = read_items(path), defaultdict[str, list[Event]](list)
    records = items[0]["events"] if len(items) == 1 and isinstance(items[0], dict) and "events" in items[0] else items
    if not (isinstance(records, list) and records):
        raise ValueError("it holds no events")
    for event in read_events(records, id):
        runs[event.run_id].append(event)
    return (_of_events(*run) for run in runs.items())


def _runs_file(path: Path, _: str) -> Iterator[Case]:
    file, repeats = read_results_file(path), defaultdict[str, int](int)
    for index, record in enumerate(file.records):
        if not (task := as_text(record.get("task_id"))):
            raise file.error(index, "has no `task_id`")
        repeats[task] += 1
        try:
            yield _of_record(record, as_text(record.get("run_id")) or f"{task}#{repeats[task]}")
        except ValueError as error:
            raise file.error(index, str(error)) from error


def _of_record(record: Record, id: str) -> Case:
    """Its `tool_calls` stand in for a trace without events."""
    trace = record["trace"].get("events") if isinstance(record.get("trace"), dict) else record.get("trace")
    parts, output, failed = _listed(trace), as_text(record.get("output")), not has_passed(record)
    calls = [call if isinstance(call, dict) else {"name": call} for call in _listed(record.get("tool_calls"))]
    stand_ins = ({"type": "tool_call", "params": {"tool": call.get("name"), **call}} for call in calls)
    events = read_events(filter(is_event, parts), id) or read_events(stand_ins, id)
    lines = [as_text(part) for part in parts if not is_event(part)]
    return Case(
        id,
        events,
        "\n".join(lines if events else [*lines, output]),
        failed,
        error_class=error_class(events, record.get("status"), calls) if failed else None,
        last_message=output,
        gaps=[] if parts or calls else ["the run has no trace"],
    )


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if value else []


def _text_file(path: Path, id: str) -> Iterator[Case]:
    if not (text := read_text(path)).strip() or "\0" in text:
        raise ValueError("it is empty, or is not UTF-8 text")
    yield Case(id, text=text)


_READERS = {"events": _events_file, "runs": _runs_file, "text": _text_file}
