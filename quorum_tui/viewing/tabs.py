"""The tabs of the run pane. A new tab is a function here and an entry in TABS."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

from quorum_engine.campaign.state import Run
from quorum_engine.contracts.journal import Outcome
from quorum_engine.sandbox import layout
from quorum_tui.viewing import plain, reports
from quorum_tui.viewing.conversation import Conversation
from quorum_tui.viewing.document import Block, Document, FileDocument, Line, block
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.viewport import Viewport
from quorum_tui.viewing.window import RemoteFile

_LARGEST_SCREEN = 256 << 10


def raw_file(batch: LiveBatch, run: Run, path: str) -> Viewport:
    """A log opens at its end, anything else at its start."""
    build = plain.diff_blocks if path == layout.DIFF else plain.log_blocks
    document = FileDocument(RemoteFile(batch.client, run.id, path), build, "The file is empty or missing.")
    return Viewport(document, following=path.endswith((".log", ".jsonl", ".cast")))


def _session(batch: LiveBatch, run: Run) -> Viewport:
    return Viewport(Conversation(batch.client, run), following=True)


class _Terminal(FileDocument):
    """The agent's screen where it has one, and otherwise what it printed."""

    def __init__(self, batch: LiveBatch, run: Run) -> None:
        super().__init__(RemoteFile(batch.client, run.id, layout.OUTPUT), plain.log_blocks, "Nothing is printed.")
        self._screen = RemoteFile(batch.client, run.id, layout.SCREEN)

    async def refresh(self, *, to_end: bool) -> None:
        if await self._screen.size() is None:
            await super().refresh(to_end=to_end)
        else:
            self.is_whole_before = self.is_whole_after = True
            self.wraps = False
            self.blocks = _screen_blocks(await self._screen.read(0, _LARGEST_SCREEN))

    async def seek(self, key: int | None) -> None:
        if await self._screen.size() is None:
            await super().seek(key)


def _screen_blocks(data: bytes) -> list[Block]:
    """Empty stretches shrink to one row, so that a short pane shows more than the gap above the prompt."""
    rows = [row.rstrip() for row in data.decode(errors="replace").rstrip().splitlines()]
    rows = [row for above, row in pairwise(["", *rows]) if above or row]
    return [block(index, [Line([(row, "")], single=True)]) for index, row in enumerate(rows)]


def _screen(batch: LiveBatch, run: Run) -> Viewport:
    return Viewport(_Terminal(batch, run), following=True)


def _checks(batch: LiveBatch, run: Run) -> Viewport:
    return Viewport(Document(partial(reports.checks, batch.client, run), "No check is recorded."))


def _diff(batch: LiveBatch, run: Run) -> Viewport:
    file = RemoteFile(batch.client, run.id, layout.DIFF, chunk=256 << 10)
    return Viewport(FileDocument(file, plain.diff_blocks, "No change is recorded."))


def _judge(batch: LiveBatch, run: Run) -> Viewport:
    return Viewport(Document(partial(reports.judgement, batch.client, run), "No judge has seen this run."))


def _cost(batch: LiveBatch, run: Run) -> Viewport:
    mode = batch.state.arms[run.ticket.arm].mode
    return Viewport(Document(partial(reports.cost, batch.client, run, mode), has_cursor=False))


def _raw(batch: LiveBatch, run: Run) -> Viewport:
    return Viewport(Document(partial(reports.files, batch.client, run), "The run has no files."))


TABS: dict[str, Callable[[LiveBatch, Run], Viewport]] = {
    "Session": _session,
    "Screen": _screen,
    "Checks": _checks,
    "Diff": _diff,
    "Judge": _judge,
    "Cost": _cost,
    "Raw": _raw,
}
_EVIDENCE = {
    "a check caught it": "Checks",
    "a check caught what the judge missed": "Checks",
    "check broken": "Checks",
    "environment missing": "Checks",
    "judge caught it": "Judge",
    "judge errored": "Judge",
    "judge unsure": "Judge",
    "out of scope": "Diff",
    "agent crashed": "Screen",
    "capture failed": "Screen",
}


def tab_of_cause(outcome: Outcome | None) -> str | None:
    """Where the evidence against a run is; None if there is nothing against it."""
    return _EVIDENCE.get(outcome.triage or "", "Session") if outcome and outcome.final != "pass" else None
