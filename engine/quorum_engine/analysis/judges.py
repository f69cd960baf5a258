"""Which model judged which runs. Two judges do not hold work to one standard, so their verdicts do not compare."""

import re
from collections.abc import Iterable, Sequence

from quorum_engine.contracts.sample import Group, Sample
from quorum_engine.trace.model_names import same_model

_DATE = re.compile(r"(20\d\d)-?(\d\d)-?(\d\d)")


def judges(samples: Iterable[Sample]) -> list[str]:
    """Those of the graded runs, with one spelling of each."""
    found: list[str] = []
    for name in dict.fromkeys(sample.judge for sample in samples if sample.is_graded):
        if name and not any(_same(name, other) for other in found):
            found.append(name)
    return found


def differently_judged(a: Group, b: Group) -> list[str]:
    """The scenarios that the two share whose runs had more than one judge, on one side or between them."""
    return [name for name, ours, theirs in _shared(a, b) if len(judges([*ours, *theirs])) > 1]


def judged_on_one_side(a: Group, b: Group) -> list[str]:
    """The other side was graded by checks alone, or comes from a file that names no judge."""
    return [name for name, ours, theirs in _shared(a, b) if bool(judges(ours)) != bool(judges(theirs))]


def contrast(ours: Sequence[str], theirs: Sequence[str]) -> str:
    return " against ".join(" and ".join(side) or "none on record" for side in (ours, theirs))


def _shared(a: Group, b: Group) -> list[tuple[str, list[Sample], list[Sample]]]:
    theirs = b.by_scenario()
    shared = ((name, ours, theirs.get(name, [])) for name, ours in a.by_scenario().items())
    return [pair for pair in shared if all(any(sample.is_graded for sample in side) for side in pair[1:])]


def _same(one: str, other: str) -> bool:
    """A dated name and a bare one are one model; two dates are two."""
    dates = {*_DATE.findall(one), *_DATE.findall(other)}
    return one == other or (len(dates) < 2 and same_model(one, other) and same_model(other, one))
