"""Turns a document's lines into rows of a given width."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, islice, pairwise

from rich._wrap import divide_line
from textual.strip import Strip

from quorum_tui.theme import Palette
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.spans import Span, Spans, clean, clip, fit, width_of

_MEASURE = 100
"""In a wider row, the eye could not tell which line a tail at the right edge belongs to."""


@dataclass(frozen=True)
class Setting:
    palette: Palette
    width: int
    wrap: bool = True
    shift: int = 0
    """Characters scrolled out to the left of a line that is not wrapped."""
    sought: str = ""

    def rows(self, line: Line) -> list[Strip]:
        return [self.palette.strip(spans, line.ground) for spans in self.broken(line)]

    def at_most(self, count: int, line: Line) -> list[Strip]:
        """Its first rows, with an ellipsis if there are more."""
        rows = list(islice(self.broken(line), count + 1))
        if len(rows) > count:
            rows[count - 1 :] = [fit(rows[count - 1], self.width, [("…", "dim")])]
        return [self.palette.strip(spans, line.ground) for spans in rows]

    def broken(self, line: Line) -> Iterator[Spans]:
        lead = clip(line.lead, self.width // 2)
        room = max(self.width - width_of(lead), 1)
        body = self._marked([(clean(text), ink) for text, ink in line.body])
        plain = "".join(text for text, _ in body)
        if line.single or not self.wrap:
            cuts = [self.shift, len(plain)]
        else:
            beside = max(room - width_of(line.tail) - bool(line.tail), 1)
            cuts = [0, *divide_line(plain, beside), len(plain)]
        for index, (start, end) in enumerate(pairwise(cuts)):
            text = _slice(body, start, end if line.single else start + len(plain[start:end].rstrip()))
            if line.tail and not index:
                text = fit(
                    text, min(room, max(_MEASURE - width_of(lead), width_of([*text, *line.tail]) + 2)), line.tail
                )
            yield [*(_hanging(lead) if index else lead), *fit(text, room)]

    def _marked(self, spans: list[Span]) -> list[Span]:
        if not self.sought:
            return spans
        marked: list[Span] = []
        done = 0
        for found in re.finditer(re.escape(self.sought), "".join(text for text, _ in spans), re.IGNORECASE):
            marked += [*_slice(spans, done, found.start()), (found[0], "inverse underline on-indeterminate")]
            done = found.end()
        return [*marked, *_slice(spans, done, sum(len(text) for text, _ in spans))]


def _slice(spans: Spans, start: int, end: int) -> list[Span]:
    offsets = accumulate((len(text) for text, _ in spans), initial=0)
    return [
        (text[max(start - offset, 0) : end - offset], ink)
        for (text, ink), offset in zip(spans, offsets, strict=False)
        if offset < end and offset + len(text) > start
    ]


def _hanging(lead: Spans) -> list[Span]:
    """The lead of a continued row: blank but for the rules that show nesting."""
    return [(" " * width_of([(text, ink)]), "") if text.strip("│ ") else (text, ink) for text, ink in lead]
