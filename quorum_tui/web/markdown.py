"""A batch as GitHub-flavoured Markdown, small enough for a CI job's summary."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from quorum_engine.campaign.state import BatchState, Cell
from quorum_engine.operations.report import Report
from quorum_tui import figures
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.wording import EXCLUSIONS, run_name
from quorum_tui.web import words
from quorum_tui.web.failures import failures

SECTION_BYTES = 200_000
"""Five sections stay below the 1 MiB that GitHub takes."""
_MOST_GLYPHS = 10
_SYNTAX = re.compile(r"[\\`*_\[\]<>|~&$]")
# GitHub links addresses, mentions, issue numbers and emoji codes after it has undone escapes. A word joiner stops it.
_LINKED = re.compile(r"@|#|:(?=\S)|www(?=\.)|GH(?=-\d)", re.IGNORECASE)


def render(report: Report) -> bytes:
    sections = (_gates(report), _arms(report), _comparisons(report), _failures(report.state), _matrix(report.state))
    lines = [*_heading(report), *(line for section in sections for line in _within_size(section))]
    return "\n".join(lines).encode() + b"\n"


def _text(text: str, limit: int = 200) -> str:
    return _LINKED.sub("\\g<0>\u2060", _SYNTAX.sub(r"\\\g<0>", safe_line(text, limit)))


def _code(text: str) -> str:
    line = safe_line(text, 400) or figures.MISSING
    fence = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    return f"{fence} {line} {fence}"


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def _within_size(lines: Iterable[str]) -> Iterator[str]:
    size = 0
    for line in lines:
        if (size := size + len(line.encode()) + 1) > SECTION_BYTES:
            yield "\nThe rest is left out for size. The HTML and CSV reports have every run."
            return
        yield line


def _heading(report: Report) -> Iterator[str]:
    state, spend = report.state, words.real_spend(report.state, report.arms)
    counts = [f"{words.GLYPHS[key]} {n:,} {words.STATUSES[key]}" for key, n in _present(state.tally.items())]
    yield f"## quorum: {_text(state.opened.title or state.id)}\n"
    yield f"**{' · '.join(counts) or 'No runs'}**\n"
    facts = [_code(state.id), words.progress(state), f"started {words.moment(state.opened.at)}"]
    yield " · ".join([*facts, *([f"spent {_text(spend)}"] if spend and spend != figures.MISSING else [])])
    yield from (f"\n> {caveat}" for caveat in words.caveats(state, report.arms))


def _present(counts: Iterable[tuple[str, int]]) -> list[tuple[str, int]]:
    known = dict(counts)
    return [(status, known[status]) for status in words.STATUSES if known.get(status)]


def _gates(report: Report) -> Iterator[str]:
    if report.ruling:
        yield f"\n{words.GLYPHS[words.LIKE[report.ruling.status]]} **{_text(report.ruling.sentence, 1000)}**\n"
        for check in report.ruling.checks:
            yield f"- {words.GLYPHS[words.LIKE[check.status]]} {_text(check.arm)}: {_text(check.reason, 1000)}"


def _arms(report: Report) -> Iterator[str]:
    yield "\n| Arm | Pass rate | 95% interval | Passed | Indeterminate | Unfinished | Cost per pass | Mean time |"
    yield "|---|--:|--:|--:|--:|--:|--:|--:|"
    for arm in report.arms:
        counts = f"{arm.passes:,}/{arm.runs:,}", f"{arm.indeterminate:,}", f"{arm.unfinished:,}"
        means = _text(words.cost_per_pass(arm)), figures.duration(arm.mean_seconds)
        yield _row(_text(arm.label), figures.percent(arm.pass_at_1), words.interval(arm), *counts, *means)
    for arm in report.arms:
        if arm.unavailable:
            where = figures.count(len(arm.unavailable), "scenario")
            yield f"\nUnavailable in {where}: {_text(arm.label)}, {_code(next(iter(arm.unavailable.values())))}"


def _comparisons(report: Report) -> Iterator[str]:
    if report.comparisons:
        yield "\n### Comparison\n"
    for comparison in report.comparisons:
        yield f"- **{comparison.decision.capitalize()}:** {_text(words.finding(comparison), 1000)}"
        yield from (f"  - Note: {_text(warning, 1000)}" for warning in comparison.warnings)
    if len(report.comparisons) > 1:
        yield f"\n{words.SEVERAL_TESTS}"


def _failures(state: BatchState) -> Iterator[str]:
    if groups := failures(state):
        yield "\n### Not passed"
    for group in groups:
        yield f"\n**{words.GLYPHS[group.final]} {group.label}**: {figures.count(group.runs, 'run')}, {group.fault}\n"
        for reason, runs in group.reasons:
            more = f" and {len(runs) - 1:,} more" if len(runs) > 1 else ""
            mode = state.arms[runs[0].ticket.arm].mode
            yield f"- {_code(run_name(state, runs[0]))}{f' ({mode})' * (mode != 'live')}{more}: {_code(reason)}"
        if group.other_reasons:
            yield f"- and {figures.count(group.other_reasons, 'other reason')}"


def _matrix(state: BatchState) -> Iterator[str]:
    yield "\n### Matrix\n"
    yield _row("Scenario", *(_text(words.arm_label(arm)) for arm in state.arms.values()))
    yield "|---" * (len(state.arms) + 1) + "|"
    for scenario in state.scenarios:
        yield _row(_text(scenario), *(_cell(state.cells[scenario, arm]) for arm in state.arms))


def _cell(cell: Cell) -> str:
    if cell.excluded:
        return EXCLUSIONS[cell.excluded.reason]
    statuses = [slot.status for slot in cell.slots if not slot.extra]
    if len(statuses) <= _MOST_GLYPHS:
        return "".join(words.GLYPHS[status] for status in statuses)
    return " ".join(f"{words.GLYPHS[status]}{n:,}" for status, n in _present(Counter[str](statuses).items()))
