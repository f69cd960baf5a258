"""How one cell of the grid reads, and how wide the grid's columns are."""

from collections import Counter
from dataclasses import dataclass

from rich.cells import cell_len

from quorum_engine.campaign.state import BatchState, Cell, Run, Slot, Tally
from quorum_tui import figures
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Span, width_of
from quorum_tui.viewing.wording import EXCLUSIONS, GLYPHS, activity, counted

_MOST_GLYPHS = 12
MARGINS = 3
"""A column holds the cursor, a mark, the cell and a gap."""


@dataclass(frozen=True)
class Measures:
    """Widths, margins included."""

    names: int
    tight: int
    roomy: int

    @classmethod
    def of(cls, state: BatchState) -> "Measures":
        names = max((cell_len(name) for name in state.scenarios), default=0)
        arms = max((cell_len(name) for name in state.arms), default=0)
        repeat = state.opened.repeat
        glyphs = repeat + len(" 0:00") if repeat <= _MOST_GLYPHS else len(f"✓{repeat:,} ✗{repeat:,} ●9 ·9")
        tight = max(glyphs, min(arms, 16), len("rehearsed"))
        roomy = max(glyphs + len(" checks"), min(arms, 32), tight)
        return cls(min(max(names, 12), 40) + 1, tight + MARGINS, roomy + MARGINS)

    def columns(self, width: int, arms: int) -> tuple[int, int, int]:
        """The width of the names, the width of a column, and how many columns show."""
        names = min(self.names, max(width - arms * self.tight, width // 4, 12))
        shown = max(min((width - names) // self.tight, arms), 1)
        return names, max(min((width - names) // shown, self.roomy), MARGINS + 1), shown


def cell_spans(batch: LiveBatch, cell: Cell, width: int, shown: Run | None) -> list[Span]:
    """A glyph for each repeat, with that of the `shown` run underlined, then reruns, then what is going on."""
    if cell.excluded:
        return [(f"– {EXCLUSIONS[cell.excluded.reason]}" if width > 12 else EXCLUSIONS[cell.excluded.reason], "dim")]
    spans = _glyphs([slot for slot in cell.slots if not slot.extra], shown if len(cell.slots) > 1 else None)
    if extras := [slot for slot in cell.slots if slot.extra]:
        spans += [(" +", "dim"), *_glyphs(extras, shown)]
    room = width - width_of(spans)
    return [*spans, *next(([remark] for remark in _remarks(batch, cell) if len(remark[0]) <= room), [])]


def _glyphs(slots: list[Slot], shown: Run | None) -> list[Span]:
    if len(slots) > _MOST_GLYPHS:
        return counted(Counter[str](slot.status for slot in slots))
    return [
        (GLYPHS[slot.status][0], GLYPHS[slot.status][1] + " underline" * bool(shown and shown.ticket == slot.ticket))
        for slot in slots
    ]


def _remarks(batch: LiveBatch, cell: Cell) -> list[Span]:
    """What could be said beside the glyphs, longest first."""
    if running := [activity(batch, slot.runs[-1]) for slot in cell.slots if slot.status == "running"]:
        word, elapsed, ink = min(running, key=lambda each: each[2] == "running")
        ink, brief = ("dim", elapsed) if ink == "running" else (ink, word)
        return [
            (f" {word} {elapsed}", ink),
            (f" {brief}", ink),
            *([(" stop", ink)] * (word == "stopping")),
            *([] if ink == "dim" else [("!", ink)]),
        ]
    holdup = next((slot.holdup for slot in cell.slots if slot.status == "skipped" and slot.holdup), None)
    return [(f" {holdup}", "dim")] if holdup else []


def pass_rate(tally: Tally, width: int) -> list[Span]:
    spans = [(figures.percent(tally.pass_rate), "bold" if tally.graded else "dim")]
    counts = (f" {tally['pass']}/{tally.graded}", "dim")
    return [*spans, counts] if tally.graded and width_of([*spans, counts]) <= width else spans


def telling_run(cell: Cell) -> Run | None:
    """The run that says most about a cell: the first to fail, else the first indeterminate, running or passed."""
    order = ("fail", "indeterminate", "running", "pass")
    runs = [run for slot in cell.slots if (run := slot.counted)]
    return min(runs, key=lambda run: order.index(run.outcome.final if run.outcome else "running"), default=None)
