"""One run: its verdict and cause at the top, and its evidence in tabs below."""

import asyncio
import math
from functools import partial

from textual.strip import Strip

from quorum_engine.campaign.state import Cell, Run
from quorum_engine.contracts.journal import Outcome
from quorum_engine.sandbox import layout
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.viewing import wording
from quorum_tui.viewing.document import Document, Line, Link
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Spans, joined, width_of, within
from quorum_tui.viewing.tabs import TABS, raw_file, tab_of_cause
from quorum_tui.viewing.typeset import Setting
from quorum_tui.viewing.viewport import Viewport
from quorum_tui.widgets.reader import Reader

_SETTLE_SECONDS = 0.03
"""A cursor that only passes over a run does not load it."""
_PATIENCE_SECONDS = 0.25
_SAMPLE_SECONDS = 0.03
_LONGEST_REASON = 2000

TAB_KEYS = [
    key("]", "turn_tab(1)", "next tab", "Show the next tab of the run", bar=True),
    key("[", "turn_tab(-1)", "previous tab", "Show the previous tab of the run"),
    *(key(str(number), f"tab('{name}')", name, f"Show the {name} tab") for number, name in enumerate(TABS, 1)),
]


class RunPane(Reader):
    def __init__(self, live: LiveBatch) -> None:
        super().__init__()
        self.live = live
        self.run: Run | None = None
        self.cell: Cell | None = None
        self.tab = self._preferred = "Session"
        self.pinned = self._steered = False
        self._path = ""
        self._outcome: Outcome | None = None
        self._trail: list[tuple[str, str, Viewport]] = []

    def show_run(self, cell: Cell | None, run: Run | None) -> None:
        """A run that did not pass opens on its cause, and any other on the tab last chosen."""
        if cell is self.cell and run is self.run:
            return
        delay = _SETTLE_SECONDS if self.cell else 0
        self.cell, self.run, self._trail, self._steered = cell, run, [], False
        self.tab = tab_of_cause(run.outcome if run else None) or self._preferred
        view = TABS[self.tab](self.live, run) if run else Viewport(Document())
        self._enter(self.tab, "", view, delay=delay)

    def sample(self) -> None:
        """A run that fails while it shows turns to its cause, unless the operator is reading it."""
        if self.run and self.run.outcome is not self._outcome:
            cause = None if self.has_focus or self._steered else tab_of_cause(self.run.outcome)
            if cause and cause != self.tab:
                self._enter(cause, "", TABS[cause](self.live, self.run))
            else:
                self._enter(self.tab, self._path, self.view)
        elif self.view.loaded:
            self.redraw()

    def action_tab(self, name: str) -> None:
        self._preferred, self._trail, self._steered = name, [], True
        if self.run:
            self._enter(name, "", TABS[name](self.live, self.run))

    def action_turn_tab(self, direction: int) -> None:
        names = list(TABS)
        self.action_tab(names[(names.index(self.tab) + direction) % len(names)])

    def follow_link(self, link: Link) -> None:
        if self.run:
            self._trail.append((self.tab, self._path, self.view))
            if link.path == layout.SESSION and link.offset is not None:
                self._enter("Session", "", TABS["Session"](self.live, self.run), at=link.offset)
            else:
                self._enter("Raw", link.path, raw_file(self.live, self.run, link.path))

    async def action_back(self) -> None:
        if self._trail and not self.sought:
            self._enter(*self._trail.pop())
        else:
            await super().action_back()

    def _enter(self, tab: str, path: str, view: Viewport, *, delay: float = 0, at: int | None = None) -> None:
        self.tab, self._path, self._outcome = tab, path, self.run.outcome if self.run else None
        self.show(view)
        self.background(partial(self._watch, delay, at))

    async def _watch(self, delay: float, at: int | None) -> None:
        """What was shown before stays until there is something to replace it, unless that takes long."""
        impatience = asyncio.get_running_loop().call_later(_PATIENCE_SECONDS, self.redraw)
        try:
            await asyncio.sleep(delay)
            await (self.load() if at is None else self.go_to(at, expand=True))
        finally:
            impatience.cancel()
        if self.run and self.run.outcome is None:
            async for _ in self.live.client.changes(self.run.id):
                await self.load()
                await asyncio.sleep(_SAMPLE_SECONDS)

    def draw(self) -> list[Strip]:
        if self.run is None:
            return self._without_run()
        run, state = self.run, self.live.state
        title = [wording.run_glyph(run), (" " + wording.run_name(state, run), "bold")]
        cause = self._cause(run)[: max(self.inner.height - 3, 0)]
        above = [*cause, *self._tabs()] if self.inner.height > 2 else []
        place = [(self._path, "accent")] if self._path else self._position(run)
        return self.reading(above, (title, self._facts(run)), (place, self.modes(growing=run.outcome is None)))

    def _without_run(self) -> list[Strip]:
        if self.cell is None:
            return self.framed([], ([], []))
        headline, detail = wording.why_no_run(self.cell)
        about = self.live.state.scenarios[self.cell.scenario].title
        lines = [Line([(headline, "bold")]), Line([(detail[:_LONGEST_REASON], "")]), Line([(about, "dim")])]
        rows = [row for line in lines if line.body[0][0] for row in Setting(self.palette, self.inner.width).rows(line)]
        return self.framed(rows, ([(f"{self.cell.scenario} × {self.cell.arm}", "bold")], []))

    def _facts(self, run: Run) -> Spans:
        if run.outcome:
            time = [(figures.duration(run.outcome.seconds), "dim")] if run.outcome.seconds else []
        else:
            word, elapsed, ink = wording.activity(self.live, run)
            time = [(f"{word} {elapsed}".strip(), ink)]
        cost = wording.cost(self.live.state, run)
        host = [(run.host, "dim")] if run.host != "local" else []
        return joined([[("pinned", "accent")] if self.pinned else [], time, host, [(cost, "dim")] if cost else []])

    def _position(self, run: Run) -> Spans:
        runs = self.cell.runs if self.cell else []
        extra = [("a rerun: in no pass rate", "dim")] if self.live.state.slot(run.ticket).extra else []
        return joined([[(f"run {runs.index(run) + 1} of {len(runs)}", "dim")] if len(runs) > 1 else [], extra])

    def _cause(self, run: Run) -> list[Strip]:
        setting, rows = Setting(self.palette, self.inner.width), []
        tall = self.inner.height > 16
        if outcome := run.outcome:
            rows += setting.rows(
                Line(_verdict(outcome, run.regrades, None if tall else self.inner.width), single=not tall)
            )
            if outcome.final != "pass":
                reason = Line([(" ".join(outcome.reason[:_LONGEST_REASON].split()), "")])
                rows += setting.at_most(5 if tall else 2, reason)
        for note in run.notes[-3 if tall else -1 :]:
            rows += setting.rows(Line([(note[:_LONGEST_REASON], "italic")], [("note ", "tool")], single=True))
        return [*rows, self.row([])] if rows and tall else rows

    def _tabs(self) -> list[Strip]:
        roomy = self.inner.width >= sum(len(name) + 4 for name in TABS)
        cramped = self.inner.width < len(" ".join(TABS))
        names: list[Spans] = []
        for number, name in enumerate(TABS, 1):
            click, ink = f"@tab('{name}')", "accent bold" if name == self.tab else "dim"
            label = name[:3] if cramped and name != self.tab else name
            names.append([(f"{number} " * roomy, "dim" + click), (label, ink + click)])
        gap = ("  " if self.inner.width >= sum(len(name) + 2 for name in TABS) else " ", "")
        index = list(TABS).index(self.tab)
        before = sum(width_of([*name, gap]) for name in names[:index])
        rule = [("─" * before, "faint"), ("━" * width_of(names[index]), "accent")]
        rule.append(("─" * (self.inner.width - width_of(rule)), "faint"))
        return [self.row(joined(names, gap)), self.row(rule)]


def _verdict(outcome: Outcome, regrades: int, width: int | None) -> Spans:
    """In too narrow a `width`, whose fault it is stays longest."""
    badge = [(f" {outcome.final.upper()} ", f"inverse on-{outcome.final}"), (" ", "")]
    parts: list[tuple[float, Spans]] = []
    if outcome.final != "pass":
        parts += [(3, [(wording.label(outcome), f"{outcome.final} bold")]), (4, [(wording.fault(outcome), "")])]
    if outcome.stage and outcome.stage != outcome.triage:
        parts.append((0, [(f"stage {wording.stage(outcome.stage)}", "dim")]))
    if outcome.score is not None:
        parts.append((1, [(f"score {outcome.score:.0f}", "dim")]))
    if regrades:
        parts.append((2, [("regraded", "dim")]))
    return [*badge, *within(parts, (width or math.inf) - width_of(badge), (" · ", "faint"))]
