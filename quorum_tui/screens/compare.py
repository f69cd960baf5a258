"""A run beside a passing run of the same scenario, aligned where their tool calls part."""

import asyncio
from collections.abc import Iterator
from functools import partial
from itertools import zip_longest

from textual.geometry import Region
from textual.strip import Strip

from quorum_engine.analysis.align import MAX_CALLS, Pair, align, finding, parting
from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import Run
from quorum_engine.contracts.session import Call, Result
from quorum_tui import figures
from quorum_tui.screens.page import BatchPage
from quorum_tui.viewing import wording
from quorum_tui.viewing.conversation import events_of
from quorum_tui.viewing.document import Block, Document, Line
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Span, Spans, fit
from quorum_tui.viewing.steps import Step
from quorum_tui.viewing.typeset import Setting
from quorum_tui.viewing.viewport import Viewport
from quorum_tui.widgets.panel import Panel
from quorum_tui.widgets.reader import Reader

_INKS = {"same": "dim", "changed": "indeterminate bold", "different": "fail bold"}
_SIGNS = {kind: (f" {sign} ", _INKS[kind]) for kind, sign in figures.PAIR_SIGNS.items()}
_LEGEND = [("= same call   ≈ same target, other arguments   ≠ another call", "dim")]


class CompareScreen(BatchPage):
    def __init__(self, live: LiveBatch, run: Run, peer: Run) -> None:
        super().__init__(live)
        self.comparison = Comparison(live, (run, peer))

    def panels(self) -> list[Panel]:
        return [self.comparison]

    def share_out(self, area: Region) -> None:
        self.comparison.place(area)


class Comparison(Reader):
    def __init__(self, live: LiveBatch, runs: tuple[Run, Run]) -> None:
        super().__init__()
        self.live, self._runs = live, runs
        self._finding = ""
        self._pairs: list[Pair] = []

    def on_mount(self) -> None:
        self.show(Viewport(Document(self._blocks, "Neither run made a tool call.")))
        self.background(self._open)

    def draw(self) -> list[Strip]:
        names = [[wording.run_glyph(run), (f" {wording.run_name(self.live.state, run)}", "bold")] for run in self._runs]
        reasons = [[(" ".join(run.outcome.reason[:400].split()) if run.outcome else "", "dim")] for run in self._runs]
        above = [self.row(self._beside(left, right)) for left, right in (names, reasons)]
        above.append(self.row([("─" * self.inner.width, "faint")]))
        return self.reading(above, ([("Beside a pass", "bold")], [(self._finding, "accent")]), (_LEGEND, []))

    async def _open(self) -> None:
        await self.load()
        if (parted := parting(self._pairs)) is not None:
            await self.go_to(parted, expand=self._pairs[parted].kind == "changed")

    async def _blocks(self) -> list[Block]:
        left, right = [await _calls(self.live.client, run) for run in self._runs]
        calls = ([step.event for step in steps if isinstance(step.event, Call)] for steps in (left, right))
        pairs = self._pairs = await asyncio.to_thread(align, *calls)
        parted, self._finding = parting(pairs), finding(pairs)
        sides = [
            [None if at is None else steps[at] for steps, at in zip((left, right), pair[:2], strict=True)]
            for pair in pairs
        ]
        return [Block(at, partial(self._lines, sides[at], pair, at == parted)) for at, pair in enumerate(pairs)]

    def _lines(self, steps: list[Step | None], pair: Pair, parts: bool, expanded: bool) -> Iterator[Line]:
        if parts:
            yield Line(fit([("╌╌ they part here ", "accent")], self.inner.width, filler=("╌", "accent")), single=True)
        heads = [
            fit(step.summary(), self._half, step.status()) if step else [("no call", "dim italic")] for step in steps
        ]
        yield Line(self._beside(heads[0], heads[1], _SIGNS[pair.kind]), single=True)
        details = [list(self._details(step)) if step and expanded else [] for step in steps]
        for left, right in zip_longest(*details, fillvalue=()):
            yield Line(self._beside(left, right), single=True)

    def _details(self, step: Step) -> Iterator[Spans]:
        setting = Setting(self.palette, max(self._half - 2, 1), self.wrap)
        for line in step.details():
            for spans in setting.broken(line):
                yield [("  ", ""), *((text, f"{line.ground} {ink}") for text, ink in spans)]

    @property
    def _half(self) -> int:
        return max((self.inner.width - 3) // 2, 1)

    def _beside(self, left: Spans, right: Spans, sign: Span = (" │ ", "faint")) -> list[Span]:
        return [*fit(left, self._half), sign, *fit(right, self._half)]


async def _calls(client: BatchClient, run: Run) -> list[Step]:
    steps: dict[tuple[str, str], Step] = {}
    async for key, event in events_of(client, run.id):
        if isinstance(event, Call):
            if len(steps) == MAX_CALLS:
                break
            steps[event.thread, event.id] = Step(key, event)
        elif isinstance(event, Result) and (step := steps.get((event.thread, event.call_id))):
            step.result = event
    return list(steps.values())
