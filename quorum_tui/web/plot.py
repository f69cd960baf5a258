"""Where the marks of the cost plot go. `x` is a percentage of the width, so that text keeps its size on any screen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from quorum_engine.analysis.summary import Summary
from quorum_tui import figures

HEIGHT = 240
_LINE = 16
_TICKS = 4


@dataclass(frozen=True)
class Point:
    arm: Summary
    value: str
    x: float
    y: float
    low: float
    high: float
    label_y: float | None
    """None where there is no room for the name."""


@dataclass(frozen=True)
class Plot:
    is_cost: bool
    points: list[Point]
    ticks: list[tuple[float, str]]
    left_out: list[str]


def plot(arms: list[Summary]) -> Plot | None:
    """Real cost if any arm's is known, and time otherwise."""
    graded = [arm for arm in arms if arm.runs]
    costs = [(arm, arm.mean_cost_usd) for arm in graded if arm.mode == "live" and arm.mean_cost_usd is not None]
    values = costs or [(arm, arm.mean_seconds) for arm in graded if arm.mean_seconds is not None]
    if not values:
        return None
    step = _step(max(value for _, value in values), 0.01 if costs else 0.1)
    written: Callable[[float], str] = figures.dollars if costs else figures.duration
    points: list[Point] = []
    for arm, value in values:
        x, y = round(100 * value / (step * _TICKS), 2), _y(arm.pass_at_1 or 0)
        low, high = map(_y, arm.interval)
        shown_as = figures.dollars(value, arm.lower_bound) if costs else written(value)
        points.append(Point(arm, shown_as, x, y, low, high, _free_line(y, points)))
    ticks = [(100 * index / _TICKS, written(step * index) if index else "0") for index in range(_TICKS + 1)]
    shown = {arm.name for arm, _ in values}
    return Plot(bool(costs), points, ticks, [arm.label for arm in arms if arm.name not in shown])


def _y(rate: float) -> float:
    return round(HEIGHT * (1 - rate), 1)


def _step(largest: float, least: float) -> float:
    rough = max(largest * 1.05 / _TICKS, least)
    unit = 10.0 ** math.floor(math.log10(rough))
    return next(unit * times for times in (1, 2, 3, 5, 10) if unit * times >= rough)


def _free_line(y: float, placed: list[Point]) -> float | None:
    taken = [point.label_y for point in placed if point.label_y is not None]
    lines = (y + _LINE * shift for shift in (0, -1, 1, -2, 2))
    return next((at for at in lines if 0 <= at <= HEIGHT and all(abs(at - other) >= _LINE for other in taken)), None)
