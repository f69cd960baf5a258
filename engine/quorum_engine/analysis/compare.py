"""B against A, paired by scenario."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from dataclasses import replace
from statistics import fmean

from quorum_engine.analysis import estimators as e
from quorum_engine.analysis import exact
from quorum_engine.analysis.comparison import Change, Comparison, Move, Side, sentence, warnings
from quorum_engine.analysis.judges import differently_judged, judged_on_one_side, judges
from quorum_engine.analysis.stopping import LAST_ROUND_ALPHA, Contest, Decision
from quorum_engine.contracts.sample import Group, Sample

ALPHA = 0.05
NOTABLE_INDETERMINATE_GAP = 0.05

_Scenarios = dict[str, list[Sample]]


def compare(a: Group, b: Group) -> Comparison:
    ours, theirs = a.by_scenario(), b.by_scenario()
    a_counts, b_counts = e.counts(ours), e.counts(theirs)
    paired = {name: (one, b_counts[name]) for name, one in a_counts.items() if name in b_counts}
    pairs, contest = list(paired.values()), _contest(a, b, ours, theirs)
    gaps = [right.rate - left.rate for left, right in pairs]
    null, passes = exact.null_of(pairs), sum(right.passes for _, right in pairs)
    alpha = LAST_ROUND_ALPHA if contest else ALPHA
    left, right = (_side(group, {name: pair[at] for name, pair in paired.items()}) for at, group in enumerate((a, b)))
    tested = _tested(null.p_value(passes) <= alpha, passes - null.expected, math.fsum(gaps))
    confounded = differently_judged(a, b)
    found = Comparison(
        a=left,
        b=right,
        scenarios=len(pairs),
        difference=round(fmean(gaps), 15) if gaps else None,
        interval=_interval(pairs, gaps) if gaps else None,
        standard_error=e.standard_error(gaps),
        test="exact stratified",
        p_value=null.p_value(passes) if gaps else None,
        sign_flip_p_value=exact.sign_flip_p(pairs) if gaps else None,
        decision="undecided" if confounded else _decision(tested, contest, left.curtailed or right.curtailed),
        detectable_difference=_detectable(pairs, null, alpha),
        sequential=contest,
        cost_usd=change(ours, theirs, lambda sample: sample.cost_usd),
        tokens=change(ours, theirs, lambda sample: sample.tokens),
        seconds=change(ours, theirs, lambda sample: sample.seconds),
        moved=_moves(paired),
        changed_scenarios=changed_scenarios(a, b),
        differently_judged=confounded,
        judged_on_one_side=judged_on_one_side(a, b),
        indeterminate_rates_differ=_indeterminate_rates_differ(a, b),
        modes_differ=not a.is_comparable_with(b),
    )
    return replace(found, warnings=tuple(warnings(found)), sentence=sentence(found))


def change(ours: _Scenarios, theirs: _Scenarios, of: Callable[[Sample], float | None]) -> Change | None:
    means = [
        [e.mean(of(sample) for sample in side[name] if sample.is_graded) for side in (ours, theirs)]
        for name in ours.keys() & theirs.keys()
    ]
    if not (known := [(a, b) for a, b in means if a is not None and b is not None]):
        return None
    a, b = map(fmean, zip(*known, strict=True))
    return Change(a, b, b - a, b / a if a else None if b else 1.0)


def changed_scenarios(a: Group, b: Group) -> list[str]:
    return [name for name, ours in a.digests.items() if name in b.digests and len({*ours, *b.digests[name]}) > 1]


def _side(group: Group, paired: dict[str, e.Count]) -> Side:
    lost = _indeterminate(group)
    return Side(
        name=group.name,
        label=group.label,
        mode=group.mode,
        pass_at_1=e.mean(one.rate for one in paired.values()),
        passes=sum(one.passes for one in paired.values()),
        runs=sum(one.runs for one in paired.values()),
        indeterminate=lost.passes,
        indeterminate_rate=lost.rate if lost.runs else None,
        unfinished=sum(sample.status == "unfinished" for sample in group.samples),
        curtailed=group.is_curtailed,
        regraded=group.regraded,
        lower_bound=any(one.uncounted and one.is_graded and one.scenario in paired for one in group.samples),
        judges=judges(sample for sample in group.samples if sample.scenario in paired),
        unpaired=sorted({sample.scenario for sample in group.samples} - paired.keys()),
    )


def _indeterminate(group: Group) -> e.Count:
    lost = sum(sample.status == "indeterminate" for sample in group.samples)
    return e.Count(lost, lost + e.count(group.samples).runs)


def _indeterminate_rates_differ(a: Group, b: Group) -> bool:
    ours, theirs = _indeterminate(a), _indeterminate(b)
    if not (ours.runs and theirs.runs):
        return False
    return abs(ours.rate - theirs.rate) >= NOTABLE_INDETERMINATE_GAP or exact.stratified_p([(ours, theirs)]) <= ALPHA


def _contest(a: Group, b: Group, ours: _Scenarios, theirs: _Scenarios) -> Contest | None:
    """Plays the sequential rule again, if these two ran under it."""
    shared = ours.keys() & theirs.keys()
    if not (shared and a.race and a.race == b.race and a.race.baseline in (a.name, b.name)):
        return None
    contest = Contest(min(len(side[name]) for name in shared for side in (ours, theirs)))
    for index in range(contest.rounds):
        if not contest.play((ours[name][index].status, theirs[name][index].status) for name in shared):
            break
    return contest


def _tested(significant: bool, shift: float, gap: float) -> Decision:
    """With unequal repeats the test and the mean difference can point different ways, which decides nothing."""
    if not significant or shift * gap <= 1e-12:
        return "undecided"
    return "better" if shift > 0 else "worse"


def _decision(tested: Decision, contest: Contest | None, curtailed: bool) -> Decision:
    if contest:
        return contest.decision or (tested if contest.played == contest.rounds else "undecided")
    return "undecided" if curtailed else tested


def _interval(pairs: Sequence[exact.Pair], gaps: list[float]) -> e.Interval:
    """Student's. Where the differences have no spread, Newcombe's, from the interval of each arm."""
    gap = fmean(gaps)
    if error := e.standard_error(gaps):
        below = above = e.t_quantile(len(gaps) - 1) * error
    else:
        sides = list(zip(*pairs, strict=True))
        a, b = (fmean(one.rate for one in side) for side in sides)
        (a_low, a_high), (b_low, b_high) = map(e.suite_interval, sides)
        below, above = math.hypot(b - b_low, a_high - a), math.hypot(b_high - b, a - a_low)
    return max(gap - below, -1.0), min(gap + above, 1.0)


def _detectable(pairs: Sequence[exact.Pair], null: exact.Null, alpha: float) -> float | None:
    """With as many passes as there were. If those allow no finding, with the fewest passes of B's alone that do."""
    if shift := null.least_shift(alpha):
        return min(1.0, shift / math.fsum(a.runs * b.runs / (a.runs + b.runs) for a, b in pairs))

    def ahead_by(passes: int) -> list[exact.Pair]:
        tables = []
        for a, b in pairs:
            tables.append((e.Count(0, a.runs), e.Count(min(passes, b.runs), b.runs)))
            passes -= tables[-1][1].passes
        return tables

    runs = sum(b.runs for _, b in pairs)
    least = bisect_left(range(runs + 1), True, key=lambda passes: exact.stratified_p(ahead_by(passes)) <= alpha)
    return least / runs if least <= runs else None


def _moves(paired: dict[str, exact.Pair]) -> list[Move]:
    adjusted = exact.holm([exact.stratified_p([pair]) for pair in paired.values()])
    moves = [
        Move(name, *a, *b, round(b.rate - a.rate, 12), p_value, p_value <= ALPHA)
        for (name, (a, b)), p_value in zip(paired.items(), adjusted, strict=True)
        if a.rate != b.rate
    ]
    return sorted(moves, key=lambda move: (move.p_value, -abs(move.difference), move.difference))
