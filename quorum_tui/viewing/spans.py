"""Styled text as plain tuples, and how to fit it into a width."""

from collections.abc import Sequence

from rich.cells import cell_len, set_cell_size

from quorum_tui.safe_text import safe

Span = tuple[str, str]
"""Text, which may be untrusted, and the name of its ink."""
Spans = Sequence[Span]


def clean(text: str) -> str:
    return text if text.isprintable() else safe(text).expandtabs(4).replace("\n", " ")


def width_of(spans: Spans) -> int:
    return sum(cell_len(clean(text)) for text, _ in spans)


def clip(spans: Spans, width: int) -> list[Span]:
    """At most `width` cells, with an ellipsis if something was left out."""
    if width_of(spans) <= width:
        return list(spans)
    kept: list[Span] = []
    for text, ink in spans if width > 0 else ():
        shown = clean(text)
        if cell_len(shown) >= width:
            return [*kept, (set_cell_size(shown, width - 1) + "…", ink)]
        kept.append((shown, ink))
        width -= cell_len(shown)
    return kept


def fit(spans: Spans, width: int, tail: Spans = (), filler: Span = (" ", "")) -> list[Span]:
    """Exactly `width` cells, with `tail` at the right edge."""
    tail = clip(tail, width)
    room = width - width_of(tail)
    head = clip(spans, room - 1 if tail else room)
    return [*head, (filler[0] * (room - width_of(head)), filler[1]), *tail]


def joined(parts: Sequence[Spans], separator: Span = (" · ", "faint")) -> list[Span]:
    return [span for part in parts if part for span in (separator, *part)][1:]


def within(parts: Sequence[tuple[float, Spans]], width: float, separator: Span) -> list[Span]:
    """Joins (priority, spans) parts, leaving out those of the lowest priority until the rest fits."""
    kept = [part for part in parts if part[1]]
    while width_of(line := joined([spans for _, spans in kept], separator)) > width and len(kept) > 1:
        kept.remove(min(reversed(kept), key=lambda part: part[0]))
    return line
