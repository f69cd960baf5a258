"""What an order would run, cost and leave out. It imports the whole engine, so it is imported aside."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from quorum_engine.campaign.draft import Draft
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.suite import load_suite, with_flags
from quorum_engine.operations.estimate import Estimate, estimate
from quorum_engine.operations.launch import Launch, prepare_launch
from quorum_engine.store.targets import results_root
from quorum_tui import figures
from quorum_tui.cli.plan_view import total
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.order import Order
from quorum_tui.viewing.spans import fit, width_of
from quorum_tui.viewing.wording import EXCLUSIONS, term_ink


@dataclass(frozen=True)
class Proposal:
    launch: Launch
    runs: int
    lines: list[Line]
    terms: list[str]
    """What the operator agrees to."""


def propose(order: Order) -> Proposal:
    """It blocks. Raises ConfigError."""
    lab = Lab(order.lab)
    suite = load_suite(lab.root, order.values["suite"]) if "suite" in order.values else Suite()
    launch = asyncio.run(prepare_launch(lab, with_flags(suite, order.flags), results_root(lab.root, None)))
    draft, expected = launch.draft, estimate(launch.draft)
    terms = list(_terms(draft, expected))
    head = [Line([(figures.count(expected.runs, "run"), "bold"), (f"  {terms[0]}", "")])]
    head += [Line([(term, term_ink(term))]) for term in terms[1:]]
    head = head if expected.runs else [Line([("Nothing that is chosen can run.", "fail bold")])]
    return Proposal(launch, expected.runs, [*head, Line([]), *_arms(draft), *_remarks(draft)], terms)


def _terms(draft: Draft, expected: Estimate) -> Iterator[str]:
    suite = draft.suite
    scenarios, arms = {one.name for one, _ in draft.cells}, {arm.name for _, arm in draft.cells}
    size = f"{figures.count(len(scenarios), 'scenario')} × {figures.count(len(arms), 'arm')} × {suite.repeat:,}"
    yield f"{size}, {suite.jobs:,} at once on {', '.join(suite.hosts)}."
    if paid := suite.repeat * sum(arm.mode == "live" for _, arm in draft.cells):
        budget = f"a budget of {figures.dollars(suite.budget_usd)}" if suite.budget_usd else "no budget"
        yield f"Real money: {figures.count(paid, 'run')} on a live model, with {budget}."
        yield f"Cost: {total(figures.dollars(expected.usd), expected.runs_of_unknown_cost, paid)}."
    else:
        yield "Nothing is spent."
    yield f"Time: {total(figures.duration(expected.seconds), expected.runs_of_unknown_time, expected.runs)}."


def _arms(draft: Draft) -> Iterator[Line]:
    runs = Counter(arm.name for _, arm in draft.cells)
    gaps = Counter((cell.arm, cell.reason, cell.detail) for cell in draft.excluded if cell.arm not in draft.unavailable)
    names = [*runs, *(name for name in {**draft.arms, **draft.unavailable} if name not in runs)]
    width = min(max(width_of([(name, "")]) for name in names), 36) + 2
    for name in names:
        lead = [("● ", "pass") if name in runs else ("– ", "dim"), *fit([(name, "bold" * (name in runs))], width)]
        said = [(f"unavailable: {draft.unavailable[name]}", "indeterminate")] if name in draft.unavailable else []
        if name in runs:
            said = [(f"{figures.count(runs[name] * draft.suite.repeat, 'run')}, {draft.arms[name].mode}", "")]
        said += [
            (f"{figures.count(number, 'scenario')} left out, {EXCLUSIONS[reason]}: {detail}", "dim")
            for (arm, reason, detail), number in gaps.items()
            if arm == name
        ]
        yield from (Line([span], [(" " * (width + 2), "")] if index else lead) for index, span in enumerate(said))


def _remarks(draft: Draft) -> Iterator[Line]:
    return (Line([(warning, "")], [("! ", "indeterminate")]) for warning in draft.warnings)
