"""A batch as JUnit XML: a suite for each arm, and a test case for each planned run."""

from collections import defaultdict
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.clock import iso
from quorum_engine.operations.report import Row, rows
from quorum_tui.safe_text import safe, safe_line
from quorum_tui.viewing.wording import label
from quorum_tui.web import words

_TAGS = {"pass": None, "fail": "failure", "indeterminate": "error", "running": "error"}
_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def render(state: BatchState) -> bytes:
    by_arm = defaultdict[str, list[Row]](list)
    for row in rows(state):
        if row.role == "counted":
            by_arm[row.arm.name].append(row)
    everything = [row for cases in by_arm.values() for row in cases]
    root = Element("testsuites", {"name": safe_line(state.id), **_counts(everything)})
    for name, cases in by_arm.items():
        arm = state.arms[name]
        about = {"name": safe_line(words.arm_label(arm)), "timestamp": iso(state.opened.at)[:19]}
        suite = SubElement(root, "testsuite", about | _counts(cases))
        properties = SubElement(suite, "properties")
        facts = {key: getattr(arm, key) for key in ("agent", "credential", "plugin", "mode")}
        for key, value in {"batch": state.id, **facts}.items():
            if value:
                SubElement(properties, "property", name=key, value=safe_line(value))
        suite.extend(_case(row, about["name"], repeated=state.opened.repeat > 1) for row in cases)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _case(row: Row, classname: str, *, repeated: bool) -> Element:
    repeat = f" #{row.slot.ticket.slot + 1}" if repeated and row.slot else ""
    case = Element("testcase", name=safe_line(row.cell.scenario) + repeat, classname=classname)
    if row.outcome and row.outcome.seconds is not None:
        case.set("time", f"{row.outcome.seconds:.3f}")
    if tag := _tag(row):
        problem = SubElement(case, tag, message=safe_line(words.reason(row)))
        if row.run:
            problem.set("type", label(row.outcome) if row.outcome else "unfinished")
            problem.text = safe(f"{words.reason(row)}\n\nquorum show {row.run.id}")
    return case


def _tag(row: Row) -> str | None:
    return _TAGS.get(row.status, "skipped")


def _counts(cases: list[Row]) -> dict[str, str]:
    tags = list(map(_tag, cases))
    seconds = sum(row.outcome.seconds or 0 for row in cases if row.outcome)
    counts = {name: str(tags.count(tag)) for name, tag in _COUNTS.items()}
    return {"tests": str(len(cases)), **counts, "time": f"{seconds:.3f}"}
