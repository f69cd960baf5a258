"""Two plots in character cells: a total that grows, and lettered points."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from quorum_tui.viewing.spans import Span, Spans, fit

Label = Callable[[float], str]
_BLOCKS = " ▁▂▃▄▅▆▇█"
_MARGIN = 1.1
_ROOM_FOR_A_MIDDLE_TICK = 5


def area(steps: Sequence[tuple[float, float]], size: tuple[int, int], x_label: Label, y_label: Label) -> list[Spans]:
    """`steps` are in order of x, and y never falls."""
    end, most = steps[-1]
    ticks = ["0", y_label(most)]
    width, height = _room(size, ticks)
    reached = (bisect_right(steps, (end * (x + 1) / width + 1e-9, most)) for x in range(width))
    eighths = [round(8 * height * steps[count - 1][1] / most) if count else 0 for count in reached]
    rows = [[_cell(one - 8 * y) for one in eighths] for y in range(height)]
    return _with_axes(rows, width, ticks, x_label(end))


def _cell(eighths: int) -> Span:
    """Of a column that reaches so far above the cell's floor."""
    return (" ", "on-cursor") if eighths > 8 else (_BLOCKS[max(eighths, 0)], "accent")


def scatter(points: Sequence[tuple[float, float, str]], size: tuple[int, int], x_label: Label) -> list[Spans]:
    """Each point is x, a share, and a letter. One whose cell is taken goes to the nearest that is free."""
    end = _MARGIN * max(x for x, _, _ in points) or 1
    ticks = ["0%", "100%", "50%"]
    width, height = _room(size, ticks)
    blank: Span = (" ", "")
    rows = [[blank] * width for _ in range(height)]
    for x, share, letter in points:
        row, wanted = rows[round(share * (height - 1))], round(x / end * (width - 1))
        free = [(abs(column - wanted), column) for column in range(width) if row[column] is blank]
        row[min(free)[1] if free else wanted] = (letter, "inverse on-accent")
    return _with_axes(rows, width, ticks, x_label(end))


def _room(size: tuple[int, int], ticks: Sequence[str]) -> tuple[int, int]:
    return max(size[0] - max(map(len, ticks)) - 2, 1), max(size[1] - 2, 1)


def _with_axes(rows: Sequence[Spans], width: int, ticks: Sequence[str], end: str) -> list[Spans]:
    """`rows` go from the bottom up. `ticks` are for the bottom, the top and perhaps the middle."""
    margin, at = max(map(len, ticks)), {0: ticks[0], len(rows) - 1: ticks[1]}
    if len(rows) >= _ROOM_FOR_A_MIDDLE_TICK and len(ticks) > 2:
        at[round((len(rows) - 1) / 2)] = ticks[2]
    body: list[Spans] = [
        [(f"{at.get(y, ''):>{margin}} ", "dim"), ("┤" if y in at else "│", "faint"), *row] for y, row in enumerate(rows)
    ]
    indent = (" " * (margin + 1), "")
    return [
        *body[::-1],
        [indent, ("└" + "─" * width, "faint")],
        [indent, *fit([("0", "dim")], width + 1, [(end, "dim")])],
    ]
