"""The leaderboard and the decisions as lines."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quorum_tui import figures
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.spans import Span, Spans, fit, width_of

if TYPE_CHECKING:
    from quorum_engine.analysis.summary import Standing, Summary
    from quorum_tui.viewing.standings import Standings

_INKS = {"better": "pass", "worse": "fail", "undecided": "indeterminate"}
_COLUMNS = (("pass@1", 7), ("95% range", 11), ("passed", 9), ("⊘", 4), ("$/pass", 9), ("time", 9))
_SHORTEST_BAR, _LONGEST_BAR = 11, 61


def letter(index: int) -> str:
    """What stands for an arm in a plot."""
    return chr(ord("a") + index) if index < 26 else "•"


def table(found: "Standings", width: int) -> Iterator[Line]:
    """The time gives way to the bar of the interval, where there is no room for both."""
    longest = max((width_of([(one.label, "")]) for one, _ in found.board), default=3)
    columns = _COLUMNS if width > longest + 70 else _COLUMNS[:-1]
    room = width - 6 - sum(size for _, size in columns)
    names = max(min(longest + 1, room), 4)
    bar = min(room - names - 2, _LONGEST_BAR)
    scale = f"  0%{'100%':>{bar - 2}}" if bar >= _SHORTEST_BAR else ""
    titles = "".join(f"{title:>{size}}" for title, size in columns)
    yield Line([(f"{'#':>2}    {'arm':<{names}}{titles}{scale}", "dim")], single=True)
    for index, (standing, summary) in enumerate(found.board):
        lead = [(f"{standing.rank or '':>2} ", "dim"), (f" {letter(index)} ", "accent bold")]
        cells = zip(_figures(standing, summary), columns, strict=False)
        row = [
            *lead,
            *fit([(standing.label, "bold")], names),
            *((f"{text:>{n}}", ink) for (text, ink), (_, n) in cells),
        ]
        yield Line([*row, *(_bar(standing, bar) if scale else ())], single=True)


def decisions(found: "Standings") -> Iterator[Line]:
    if found.no_comparison:
        yield Line([(found.no_comparison, "dim")])
    for one in found.comparisons:
        yield Line([(one.sentence.removeprefix("Undecided: "), "")], _badge(one.decision))
        yield from (Line([(warning, "dim")], [(f"{'!':>11} ", "indeterminate")]) for warning in one.warnings)
    if len(found.comparisons) > 1:
        yield Line([(f"{len(found.comparisons)} comparisons: each has its own 5% risk of a false winner.", "dim")])
    if any(summary.runs > len(summary.scenarios) > 1 for _, summary in found.board):
        yield Line([("A range is for new scenarios like these: more scenarios narrow it, more repeats hardly.", "dim")])


def _badge(decision: str) -> Spans:
    return [(f"{decision.upper():^11}", f"inverse on-{_INKS[decision]}"), (" ", "")]


def _figures(standing: "Standing", summary: "Summary") -> list[Span]:
    low, high = map(figures.percent, standing.interval)
    real = standing.mode == "live"
    return [
        (figures.percent(standing.pass_at_1), "bold"),
        (f"{low.removesuffix('%')}–{high}" if summary.runs else figures.MISSING, ""),
        (f"{summary.passes:,}/{summary.runs:,}", ""),
        (f"{summary.indeterminate or ''}", "indeterminate"),
        (figures.dollars(standing.cost_per_pass_usd or None, standing.lower_bound), "")
        if real
        else ("no spend", "dim"),
        (figures.duration(standing.mean_seconds), ""),
    ]


def _bar(standing: "Standing", width: int) -> Spans:
    if standing.pass_at_1 is None:
        return []
    low, high, at = (round(share * (width - 1)) for share in (*standing.interval, standing.pass_at_1))
    inside = "━" * (at - low) + "●" + "━" * (high - at)
    return [("  " + "·" * low, "faint"), (inside, "accent"), ("·" * (width - 1 - high), "faint")]
