"""A lab's batches, newest first. Each is read when it is first needed, and again only if it may have changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quorum_engine.campaign.history import has_journal, load_state
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.store.targets import BATCH_FILE, JOURNAL, batches
from quorum_tui import figures
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.spans import Span, Spans
from quorum_tui.viewing.synopsis import synopsis
from quorum_tui.viewing.wording import at_rest, farewell, tallied


@dataclass(frozen=True)
class Entry:
    status: Span
    what: Spans
    began: float | None = None
    counts: Spans = ()
    spend: str = ""
    farewell: str = ""
    """Not empty while it has runs left."""
    version: object = None
    synopsis: Sequence[Line] = ()


@dataclass
class Shelf:
    """Its methods block."""

    root: Path
    folders: list[Path] | None = None
    entries: dict[Path, Entry] = field(default_factory=dict)

    def scan(self) -> None:
        try:
            self.folders = batches(self.root)[::-1]
        except OSError:  # one was removed meanwhile
            self.folders = self.folders or []

    @property
    def unread(self) -> list[Path]:
        return [folder for folder in self.folders or () if folder not in self.entries]

    def matching(self, query: str) -> list[Path]:
        """By every word, in a batch's id or, once it has been read, in its state, title or arms."""
        words = query.casefold().split()
        return [folder for folder in self.folders or () if all(word in self._about(folder) for word in words)]

    def _about(self, folder: Path) -> str:
        spans = [entry.status, *entry.what] if (entry := self.entries.get(folder)) else []
        return " ".join([folder.name, *(text for text, _ in spans)]).casefold()

    def is_stale(self, folder: Path) -> bool:
        known = self.entries.get(folder)
        return known is None or known.version != _version(folder) or known.status[1] == "running"

    def read(self, folder: Path) -> None:
        version = _version(folder)
        try:
            self.entries[folder] = _entry(load_state(folder), folder, version)
        except (ConfigError, OSError, ValueError) as error:
            why = str(error).removeprefix(str(folder)).lstrip("/: ")
            self.entries[folder] = Entry(
                ("! unreadable", "fail"), [(why, "dim")], version=version, synopsis=[Line([(why, "fail")])]
            )


def _version(folder: Path) -> object:
    try:
        status = (folder / (JOURNAL if has_journal(folder) else BATCH_FILE)).stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _entry(state: BatchState, folder: Path, version: object) -> Entry:
    title = state.opened.title or ("" if has_journal(folder) else "TSQ")
    size = f"{', '.join(state.arms)} × {figures.count(len(state.scenarios), 'scenario')}"
    what = [(f"{title}  " if title else "", "bold"), (size, "dim")]
    counts = tallied(state, state.tally, "queued", "skipped")
    parting = farewell(state, LocalClient(folder).address)
    return Entry(_status(state), what, state.opened.at, counts, _spend(state), parting, version, synopsis(state))


def _status(state: BatchState) -> Span:
    if state.busy and state.engine == "up":
        return "‖ paused" if state.paused else "● running", "running"
    return at_rest(state)


def _spend(state: BatchState) -> str:
    if not state.real_money:
        return max((arm.mode for arm in state.arms.values()), default="")
    if state.unpriced_runs:
        return figures.dollars(state.spent_usd, lower_bound=True) if state.spent_usd else "unknown"
    return figures.dollars(state.spent_usd or None)
