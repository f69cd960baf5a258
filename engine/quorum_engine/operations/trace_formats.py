"""The formats in which a session can be read, and how to tell them apart."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from glob import escape
from itertools import islice, takewhile
from pathlib import Path

from quorum_engine.agents.registry import adapter_class, dialect_class, families
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import SessionEvent
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath, read_beneath, walk_beneath
from quorum_engine.trace.agentdojo import from_agentdojo, is_agentdojo
from quorum_engine.trace.atif_import import from_atif, is_atif
from quorum_engine.trace.dialect import Dialect, LogPlace, Record
from quorum_engine.trace.documents import read_items, read_whole
from quorum_engine.trace.lines import MAX_RECORD
from quorum_engine.trace.otel import from_otel
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.records import parse_record
from quorum_engine.trace.spans import holds_spans

_SAMPLED_FILES = 50
_SAMPLED_LINES = 200


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Path], Iterator[SessionEvent]]
    """Takes a file or a folder. Raises ValueError for one that is not in this format."""
    recognises: Callable[[Record], bool]
    suffixes: tuple[str, ...] = ()


def named_format(name: str) -> Format:
    if name in _IMPORTERS:
        return _IMPORTERS[name]
    if name not in families():
        raise ConfigError(f"--format: {name!r} is unknown; use one of {', '.join(each.name for each in _formats())}")
    dialect = dialect_class(name)
    return Format(name, partial(_read_log, dialect), dialect.recognises, dialect.suffixes)


def detect_format(path: Path) -> Format | None:
    for file in islice(_candidates(path), _SAMPLED_FILES):
        for record in sample_records(file):
            if found := next((each for each in _formats() if _claims(each, record)), None):
                return found
        if found := next((each for each in _formats() if file.suffix in each.suffixes), None):
            return found
    with suppress(OSError, ValueError):  # a list of spans, or spans that were printed one after another
        return next(
            (each for item in read_items(path)[:1] for each in _IMPORTERS.values() if _claims(each, item)), None
        )
    return None


def sample_records(file: Path) -> Iterator[Record]:
    """The first records of a file of JSON lines, or the one record of a JSON document."""
    with suppress(OSError), open_beneath(file.parent, file.name) as content:
        pieces = [content.read(MAX_RECORD)] if is_document(file) else iter(lambda: content.readline(MAX_RECORD), b"")
        whole = takewhile(lambda piece: len(piece) < MAX_RECORD, islice(pieces, _SAMPLED_LINES))
        yield from filter(None, map(parse_record, whole))


def is_document(file: Path) -> bool:
    """Whether the file starts as JSON that is spread over several lines does."""
    start = (read_beneath(file.parent, file.name, 1024) or b"").decode("utf-8-sig", errors="replace")
    return start.lstrip().partition("\n")[0].strip() == "{"


def _formats() -> Iterator[Format]:
    yield from _IMPORTERS.values()
    for family in families():
        with suppress(ConfigError):  # one broken adapter does not hide the other formats
            if adapter_class(family).dialect:
                yield named_format(family)


def _claims(format: Format, record: Record) -> bool:
    try:
        return format.recognises(record)
    except (AttributeError, LookupError, TypeError):
        return False


def _candidates(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
        return
    endings = (".jsonl", ".json", *(suffix for each in _formats() for suffix in each.suffixes))
    names = [name for name, _ in walk_beneath(path) if name.endswith(endings)]
    yield from (path / name for name in sorted(names, key=lambda name: (name != layout.TRAJECTORY, name.count("/"))))


def _read_log(dialect: type[Dialect], path: Path) -> Iterator[SessionEvent]:
    if not path.is_dir():
        place = LogPlace(path.parent, "", escape(path.name))
    else:
        place = LogPlace(path, layout.RAW_SESSIONS if (path / layout.RAW_SESSIONS).is_dir() else "", dialect.glob)
    return LogReader(dialect(), place).stream(final=True)


def _read_atif(path: Path) -> Iterator[SessionEvent]:
    path = path / layout.TRAJECTORY if path.is_dir() else path
    whole = part = _trajectory(path.parent, path.name)
    read = {path.name}
    while isinstance(name := part.get("continued_trajectory_ref"), str) and name not in read:
        if not (path.parent / name).exists():
            break
        read.add(name)
        part = _trajectory(path.parent, name)
        joined = {key: [*(whole.get(key) or ()), *(part.get(key) or ())] for key in ("steps", "subagent_trajectories")}
        whole = {**whole, **joined, "final_metrics": part.get("final_metrics")}  # the last totals are cumulative
    return iter(from_atif(whole).events)


def _trajectory(folder: Path, name: str) -> Record:
    document = None
    with suppress(OSError):
        document = parse_record(read_whole(folder, name))
    if document is None or not isinstance(document.get("steps"), list):
        raise ValueError(f"{name} is not an ATIF trajectory")
    return document


def _read_agentdojo(path: Path) -> Iterator[SessionEvent]:
    items = read_items(path)
    return iter(from_agentdojo(items[0] if len(items) == 1 else {"trajectory": items}))


_IMPORTERS = {
    "atif": Format("atif", _read_atif, is_atif),
    "otel": Format("otel", lambda path: iter(from_otel(read_items(path))), holds_spans),
    "agentdojo": Format("agentdojo", _read_agentdojo, is_agentdojo),
}
