"""Reads a session from wherever it was logged, for the `quorum trace` commands."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import Call, Said, SessionEvent, Unreadable, Usage
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.operations.trace_formats import detect_format, is_document, named_format
from quorum_engine.trace.atif import to_atif
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.trace import Trace


@dataclass(frozen=True)
class Log:
    name: str
    format: str
    events: Iterator[SessionEvent]
    """They are read as they are asked for, once."""


@dataclass(frozen=True)
class Summary:
    format: str
    tools: dict[str, int]
    tokens: Tokens | None
    """None if the model answered and the log does not say at what cost."""
    models: list[str]
    unreadable: int


@contextmanager
def open_log(source: Path | BinaryIO, format: str | None = None) -> Iterator[Log]:
    """`source` is a file, a log folder, a run's folder or a stream. Raises ConfigError."""
    name = str(source) if isinstance(source, Path) else "standard input"
    chosen = named_format(format) if format else None
    with ExitStack() as stack:
        try:
            path = on_disk(source, stack)
            chosen = chosen or detect_format(path)
            if chosen is None:
                raise ValueError("no log of a known format is there; name one with --format")
            events = _unless_empty(chosen.read(path), chosen.name)
        except (OSError, ValueError) as error:
            raise ConfigError(f"{name}: {getattr(error, 'strerror', None) or error}") from error
        yield Log(name, chosen.name, events)


def summarise(log: Log) -> Summary:
    tools: Counter[str] = Counter()
    usage: dict[str, Tokens] = {}
    models: set[str | None] = set()
    spoke, unreadable = False, 0
    for event in log.events:
        if type(event) is Usage:
            usage[event.response] = event.tokens
            models.add(event.model)
        elif type(event) is Call:
            tools[event.name] += 1
        elif type(event) is Said:
            spoke = True
        elif type(event) is Unreadable:
            unreadable += 1
    tokens = None if not usage and (spoke or tools or unreadable) else sum(usage.values(), Tokens())
    return Summary(log.format, dict(tools.most_common()), tokens, sorted(filter(None, models)), unreadable)


def trajectory(log: Log) -> Record:
    trace = Trace(log.events)
    model = next((usage.model for usage in trace.usage.values() if usage.model), None)
    document = to_atif(trace, agent=log.format, version=None, model=model)
    if document is None:
        raise ConfigError(f"{log.name}: the session holds no message, and a trajectory needs one")
    return document


def on_disk(source: Path | BinaryIO, stack: ExitStack) -> Path:
    if isinstance(source, Path) and (source.is_file() or source.is_dir()):
        return source.resolve()
    stream = stack.enter_context(source.open("rb")) if isinstance(source, Path) else source
    path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="quorum-trace-")), "input.jsonl")
    with path.open("wb") as copy:
        shutil.copyfileobj(stream, copy)
    return path.rename(path.with_suffix(".json")) if is_document(path) else path


def _unless_empty(events: Iterator[SessionEvent], format: str) -> Iterator[SessionEvent]:
    start: list[SessionEvent] = []
    for event in events:
        start.append(event)
        if type(event) is not Unreadable:
            return chain(start, events)
    raise ValueError(f"no record of a {format} session is there")
