"""A comparison of two arms as text."""

from collections.abc import Callable, Sequence

from rich.console import Console
from rich.text import Text

from quorum_engine.analysis.comparison import Change, Comparison, Move, Side, chance
from quorum_tui import figures
from quorum_tui.cli.columns import Row, print_columns
from quorum_tui.safe_text import safe_line

_COLOURS = {"better": "green", "worse": "red", "undecided": "yellow"}
_MOST_MOVES = 12


def show(console: Console, comparisons: Sequence[Comparison]) -> None:
    if len(comparisons) > 1:
        note = f"{len(comparisons)} comparisons: each has its own 5% risk of a false winner"
        console.print(note, style="dim", end="\n\n")
    for index, found in enumerate(comparisons):
        console.print("\n" * bool(index), end="")
        for letter, side in (("A", found.a), ("B", found.b)):
            console.print(Text.assemble((f"{letter}  ", "dim"), (safe_line(side.label), "bold")), soft_wrap=True)
        if found.difference is not None:
            console.print()
            print_columns(console, ("", "A", "B", "change"), _figures(found))
            _tests(console, found)
            _moves(console, found.moved)
        console.print()
        for warning in found.warnings:
            console.print(Text.assemble(("! ", "yellow"), safe_line(warning)))
        conclude(console, found)


def conclude(console: Console, found: Comparison) -> None:
    console.print(safe_line(found.sentence), style=_COLOURS[found.decision])


def _figures(found: Comparison) -> list[Row]:
    def both(title: str, of: Callable[[Side], str], change: str = "") -> Row:
        return title, of(found.a), of(found.b), change

    rows = [
        both("pass@1", lambda side: figures.percent(side.pass_at_1), f"{_points(found.difference or 0)} points"),
        both("passed", lambda side: f"{side.passes:,}/{side.runs:,}"),
    ]
    if found.a.indeterminate or found.b.indeterminate:
        rows.append(both("indeterminate", lambda side: f"{side.indeterminate:,}"))
    changes: list[tuple[str, Change | None, Callable[[float, bool], str]]] = [
        ("cost a run", found.cost_usd, figures.dollars),
        ("tokens a run", found.tokens, lambda tokens, cut: figures.tokens(round(tokens), cut)),
        ("time a run", found.seconds, lambda seconds, _: figures.duration(seconds)),
    ]
    for title, change, shown in changes:
        if change and (change.a or change.b):
            a, b = shown(change.a, found.a.lower_bound), shown(change.b, found.b.lower_bound)
            rows.append((title, a, b, f"{change.ratio - 1:+z,.0%}" if change.ratio and "≥" not in a + b else ""))
    return rows


def _tests(console: Console, found: Comparison) -> None:
    assert found.interval and found.p_value is not None and found.sign_flip_p_value is not None
    interval = f"{_points(found.interval[0])} to {_points(found.interval[1])} points (95%)"
    facts = {"on these scenarios": f"{chance(found.p_value)}, exact stratified test"}
    if found.scenarios > 1:
        facts["on ones like them"] = f"{chance(found.sign_flip_p_value)}, sign-flip test; {interval}"
    else:
        facts["likely change"] = interval
    if race := found.sequential:
        facts["sequential rule"] = f"B won {race.wins:,} pairs and lost {race.losses:,}, in {race.played:,} rounds"
    console.print()
    for title, fact in facts.items():
        console.print(Text.assemble((f"{title:<20}", "dim"), fact))


def _moves(console: Console, moves: Sequence[Move]) -> None:
    if not moves:
        return
    rows = [
        (
            move.scenario,
            f"{move.a_passes}/{move.a_runs}",
            f"{move.b_passes}/{move.b_runs}",
            Text(_points(move.difference), "green" if move.difference > 0 else "red"),
            chance(move.p_value) if move.significant else "",
        )
        for move in moves[:_MOST_MOVES]
    ]
    console.print()
    print_columns(console, (f"{figures.count(len(moves), 'scenario')} moved", "A", "B", "points", "by itself"), rows)
    if rest := moves[_MOST_MOVES:]:
        up = sum(move.difference > 0 for move in rest)
        console.print(f"and {up:,} more up, {len(rest) - up:,} more down; --json lists them", style="dim")


def _points(share: float) -> str:
    return f"{share * 100:+z.1f}".removesuffix(".0")
