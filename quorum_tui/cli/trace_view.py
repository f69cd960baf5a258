"""Prints a replay, a diagnosis and an alignment."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from rich.cells import set_cell_size

from quorum_engine.analysis.align import finding, parting, subject
from quorum_engine.analysis.diagnosis import Case, Finding, census, findings
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN, Call
from quorum_engine.trace.documents import as_arguments, as_text
from quorum_engine.trace.events import Event
from quorum_tui import figures
from quorum_tui.cli import output
from quorum_tui.safe_text import safe_line

if TYPE_CHECKING:
    from quorum_engine.operations.parting import Alignment

_MOST_STEPS = 8


def replay(cases: Iterable[Case], name: str, *, as_json: bool) -> None:
    if not (runs := [case for case in cases if case.events]):
        raise ConfigError(f"{name}: there are no events to replay; `quorum trace diagnose` reads plain text")
    if as_json:
        output.print_json({"events": [event for case in runs for event in case.events]})
        return
    for case in runs:
        print("\n".join([safe_line(case.id), *map(_event_line, case.events)]))


def diagnose(cases: Iterable[Case], *, as_json: bool) -> None:
    runs, found, lines = [], list[dict[str, object]](), list[str]()
    for case in cases:
        own = findings(case)
        about = {"run_id": case.id, "failed": case.failed, "error_class": case.error_class, "triage": case.triage}
        runs.append(about | census(case.events) | {"patterns": sorted({one.pattern for one in own}), "gaps": case.gaps})
        found += ({"run_id": case.id, **vars(one)} for one in own)
        if own or case.failed or case.triage or case.gaps:
            lines += _case_lines(case, own)
    if as_json:
        output.print_json({"has_collapse": bool(found), "findings": found, "runs": runs})
        return
    patterns = Counter(one["pattern"] for one in found)
    total = ", ".join(f"{count:,} {pattern}" for pattern, count in patterns.most_common()) or "no crash pattern found"
    print("\n".join([*lines, f"{figures.count(len(runs), 'run')}: {total}"]))


def alignment(found: "Alignment", *, as_json: bool) -> None:
    def call(side: int, index: int | None) -> dict[str, str] | None:
        return None if index is None else {"tool": (one := found.calls[side][index]).name, "subject": subject(one)}

    rows = [(call(0, pair.left), pair.kind, call(1, pair.right)) for pair in found.pairs]
    if as_json:
        pairs = [{"left": left, "right": right, "kind": kind} for left, kind, right in rows]
        output.print_json({"runs": found.runs, "parting": parting(found.pairs), "pairs": pairs})
        return
    half = (output.console().width - 3) // 2

    def shown(one: dict[str, str] | None) -> str:
        return set_cell_size(safe_line(" ".join(one.values()) if one else "", half), half)

    print(f"left   {safe_line(found.runs[0])}\nright  {safe_line(found.runs[1])}\n")
    for left, kind, right in rows:
        print(f"{shown(left)} {figures.PAIR_SIGNS[kind]} {shown(right)}".rstrip())
    print(f"\n{finding(found.pairs).capitalize()}." if rows else "Neither run made a tool call.")


def _event_line(event: Event) -> str:
    params, ending = event.params, ""
    if event.type == "tool_call":
        arguments = as_arguments(params.get("args"))
        text = f"{params.get('tool')} {subject(Call(MAIN, None, '', '', arguments)) if arguments else ''}"
        ending = f"  exit {params['exit_code']}" if params.get("exit_code") else "  error" * bool(params.get("error"))
    else:
        text = " ".join(as_text(value) for name, value in params.items() if name not in ("thread", "provider"))
    thread = "" if event.thread == MAIN else f"[{safe_line(event.thread, 24)}] "
    return (
        f"{event.step:>5}  {event.type:<11}  {thread}{safe_line(text, 140)}{ending and f'  ({safe_line(ending, 20)})'}"
    )


def _case_lines(case: Case, found: list[Finding]) -> Iterator[str]:
    verdict = {True: "failed", False: "passed", None: None}[case.failed]
    facts = (case.id, verdict, case.triage, case.error_class and f"error class {case.error_class}")
    yield safe_line(" · ".join(filter(None, facts)))
    for one in found:
        places = ", ".join(map(str, one.steps[:_MOST_STEPS])) + " …" * (len(one.steps) > _MOST_STEPS)
        where = f"{one.unit}{'s' * (len(one.steps) > 1)} {places}{', keyword hint' * (one.basis == 'keyword')}"
        yield f"  {one.pattern:<11}  {where}: {safe_line(one.detail, 300)}"
    yield from (f"  incomplete: {safe_line(gap)}" for gap in case.gaps)
