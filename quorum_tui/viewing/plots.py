"""Two plots in character cells: a total that grows, and lettered points."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from quorum_tui.viewing.spans import Span, Spans, fit, width_of

Label = Callable[[float], str]
_BLOCKS = " ▁▂▃▄▅▆▇█"
_MARGIN = 1.1
_ROOM_FOR_A_MIDDLE_TICK = 5
_BLANK: Span = (" ", "")


class Point(NamedTuple):
    x: float
    share: float
    interval: tuple[float, float]
    letter: str
    name: str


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


def scatter(points: Sequence[Point], size: tuple[int, int], x_label: Label) -> list[Spans]:
    """A point whose cell is taken goes to the nearest that is free. Intervals and names go where there is room."""
    end = _MARGIN * max(point.x for point in points) or 1
    ticks = ["0%", "100%", "50%"]
    width, height = _room(size, ticks)
    rows, placed = [[_BLANK] * width for _ in range(height)], []
    for point in points:
        row, wanted = rows[round(point.share * (height - 1))], round(point.x / end * (width - 1))
        free = [(abs(column - wanted), column) for column in range(width) if row[column] is _BLANK]
        placed.append((point, row, min(free)[1] if free else wanted))
        row[placed[-1][2]] = (point.letter, "inverse on-accent")
    for point, _, column in placed:
        low, high = (round(share * (height - 1)) for share in point.interval)
        for y in range(low, high + 1):
            if rows[y][column] is _BLANK:
                rows[y][column] = ("┴" if y == low else "┬" if y == high else "│", "accent")
    for point, row, column in placed:
        _name(row, column, f" {point.name} ")
    return _with_axes(rows, width, ticks, x_label(end))


def _name(row: list[Span], column: int, name: str) -> None:
    cells = width_of([(name, "")])
    for start in (column + 1, column - cells):
        if start >= 0 and row[start : start + cells] == [_BLANK] * cells:
            row[start : start + cells] = [(name, "dim"), *[("", "")] * (cells - 1)]
            return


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
