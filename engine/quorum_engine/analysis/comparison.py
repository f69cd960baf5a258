"""What a comparison of two arms holds, and how it is put in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis.judges import contrast
from quorum_engine.analysis.stopping import Contest, Decision
from quorum_engine.contracts.sample import Origin

ONE_JUDGE = "give them one with `quorum regrade --judge --grader-model MODEL`"
_MOST_NAMED = 3


@dataclass(frozen=True)
class Side:
    """`pass_at_1`, `passes` and `runs` are over the paired scenarios."""

    name: str
    label: str
    mode: Origin
    pass_at_1: float | None
    passes: int
    runs: int
    indeterminate: int
    indeterminate_rate: float | None
    unfinished: int
    curtailed: bool
    regraded: int
    lower_bound: bool
    """A response of a graded run was cut short, so its cost and tokens may be higher."""
    judges: list[str]
    unpaired: list[str]
    """Its scenarios that lack a graded run on one side or the other."""


@dataclass(frozen=True)
class Change:
    """The mean per run, over the scenarios for which both sides know it."""

    a: float
    b: float
    difference: float
    ratio: float | None


@dataclass(frozen=True)
class Move:
    scenario: str
    a_passes: int
    a_runs: int
    b_passes: int
    b_runs: int
    difference: float
    p_value: float
    """Fisher's, with Holm's correction for the number of paired scenarios."""
    significant: bool


@dataclass(frozen=True)
class Comparison:
    a: Side
    b: Side
    scenarios: int
    difference: float | None
    interval: e.Interval | None
    standard_error: float | None
    test: str
    p_value: float | None
    sign_flip_p_value: float | None
    decision: Decision
    detectable_difference: float | None
    """The smallest that this sample could have shown; None if it could have shown none."""
    sequential: Contest | None
    cost_usd: Change | None
    tokens: Change | None
    seconds: Change | None
    moved: list[Move]
    changed_scenarios: list[str]
    differently_judged: list[str]
    """Scenarios whose runs had more than one judge. Any leaves the comparison undecided."""
    judged_on_one_side: list[str]
    indeterminate_rates_differ: bool
    modes_differ: bool
    warnings: tuple[str, ...] = ()
    sentence: str = ""


def sentence(found: Comparison) -> str:
    a, b, contest = found.a.label, found.b.label, found.sequential
    if found.difference is None or found.p_value is None:
        return f"Undecided: {a} and {b} have no scenario with graded runs in common."
    if found.differently_judged:
        return f"Undecided: the judges of {b} and {a} differ ({contrast(found.b.judges, found.a.judges)}); {ONE_JUDGE}."
    rounds = f"after {contest.played} of {contest.rounds} rounds" if contest else ""
    if found.decision != "undecided":
        basis = f"sequential rule, {rounds}" if contest and contest.decision else chance(found.p_value)
        where = "this scenario" if found.scenarios == 1 else f"these {found.scenarios:,} scenarios"
        return f"{b} is {found.decision} than {a} on {where}, by {_points(found.difference)} ({basis}){_doubt(found)}."
    if contest and not contest.decision and contest.played < contest.rounds:
        return f"Undecided: the sequential rule has settled nothing between {b} and {a} {rounds}."
    if not contest and (found.a.curtailed or found.b.curtailed):
        return f"Undecided: runs were stopped early for another question, so no test of {b} against {a} holds."
    if found.detectable_difference is None:
        reach = "this sample is too small to show a difference of any size"
    else:
        reach = f"the smallest difference this sample could have shown is {_points(found.detectable_difference)}"
    basis = f"stopped {rounds}" if contest and contest.decision else chance(found.p_value)
    return f"Undecided: no clear difference between {b} and {a} ({basis}); {reach}."


def warnings(found: Comparison) -> Iterator[str]:
    a, b = found.a, found.b
    if found.indeterminate_rates_differ:
        rates = f"{a.indeterminate_rate:.0%} for {a.label} and {b.indeterminate_rate:.0%} for {b.label}"
        yield f"indeterminate rates differ, {rates}; the runs that were lost may be the hard ones"
    if found.changed_scenarios:
        yield f"changed between the two, so not the same test: {some(found.changed_scenarios)}"
    if found.differently_judged:
        yield f"judged by more than one model, so not the same test: {some(found.differently_judged)}"
    if found.judged_on_one_side:
        yield f"a judge is on record for one side only, so maybe not the same test: {some(found.judged_on_one_side)}"
    if unpaired := sorted({*a.unpaired, *b.unpaired}):
        yield f"left out for lack of a graded run on both sides: {some(unpaired)}"
    if found.modes_differ:
        yield f"this sets {b.mode} runs against {a.mode} ones"
    if a.curtailed or b.curtailed:
        yield "runs were stopped early, so the rates, the interval and the p-values are biased"
    if a.regraded or b.regraded:
        yield f"regraded runs count by their newest grade: {a.regraded:,} of {a.label} and {b.regraded:,} of {b.label}"
    if a.unfinished or b.unfinished:
        yield f"unfinished runs: {a.unfinished + b.unfinished:,}; looking again until a test passes makes false winners"


def some(names: Sequence[str]) -> str:
    rest = f" and {len(names) - _MOST_NAMED:,} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + rest


def chance(p_value: float) -> str:
    return "p < 0.0001" if p_value < 0.0001 else f"p = {p_value:.3g}"


def _points(share: float) -> str:
    points = f"{abs(share) * 100:.1f}".removesuffix(".0")
    return f"{points} point{'' if points == '1' else 's'}"


def _doubt(found: Comparison) -> str:
    if found.changed_scenarios:
        return f", but {len(found.changed_scenarios):,} of the scenarios changed between the two"
    if found.judged_on_one_side:
        return ", but a judge is on record for one side only"
    if found.indeterminate_rates_differ:
        return ", but their indeterminate rates differ"
    return ", but not every run has finished" if found.a.unfinished or found.b.unfinished else ""
