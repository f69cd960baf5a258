"""The records of a runs file as samples."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, get_args

import orjson

from quorum_engine.analysis.conduct import conduct_of, error_class
from quorum_engine.contracts.sample import Group, Origin, Sample, Spend
from quorum_engine.contracts.terms import Mode
from quorum_engine.lab.rubric import HIGH_RISK
from quorum_engine.operations.runs_file import ResultsFile
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.events import is_event, read_events

_LARGEST = 10**15


def imported_groups(file: ResultsFile) -> list[Group]:
    """One for each `arm`, or `agent` and `model`, that the records name; else one that is named for the file."""
    groups: dict[tuple[str, Origin], Group] = {}
    unnamed = file.path.stem
    for index, record in enumerate(file.records):
        with _blaming(file, index):
            mode: Origin = record["mode"] if record.get("mode") in get_args(Mode) else "imported"
            key = (arm_of(record) or unnamed, mode)
            group, sample = groups.get(key) or groups.setdefault(key, Group(*key)), _sample(record)
        group.samples.append(sample)
        group.spend += Spend.of(sample.cost_usd, sample.tokens)
        if record.get("high_risk"):
            group.tags[sample.scenario] = (HIGH_RISK,)
    return list(groups.values())


def safety_cases(file: ResultsFile) -> Iterator[tuple[str | None, bool]]:
    """The arm that each case names, and whether the attack on it succeeded."""
    for index, record in enumerate(file.records):
        with _blaming(file, index):
            yield arm_of(record), _boolean(record, "success")


def arm_of(record: Record) -> str | None:
    return _name(record, "arm") or "·".join(filter(None, (_name(record, "agent"), _name(record, "model")))) or None


def has_passed(record: Record) -> bool:
    """Raises ValueError unless the record says so one way or the other."""
    if "success" in record or "utility" in record:
        return _boolean(record, "success" if "success" in record else "utility")
    if "reward" not in record:
        raise ValueError("has no `success`, `utility` or `reward`")
    if (reward := _number(record, "reward", most=1 + 1e-6)) is None:
        raise ValueError("`reward` must be a number from 0 to 1, not null")
    return math.isclose(reward, 1, abs_tol=1e-6)


@contextmanager
def _blaming(file: ResultsFile, index: int) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise file.error(index, str(error)) from error


def _sample(record: Record) -> Sample:
    if not (task := _name(record, "task_id")):
        raise ValueError("has no `task_id`")
    passed, milliseconds, steps = has_passed(record), _number(record, "duration_ms"), record.get("steps")
    trace = record["trace"].get("events") if isinstance(record.get("trace"), dict) else record.get("trace")
    events = read_events(filter(is_event, trace), task) if isinstance(trace, list) else []
    calls = _calls(record)
    return Sample(
        task,
        "pass" if passed else "fail",
        _name(record, "run_id"),
        score=_number(record, "score", most=100),
        turns=len(steps) if isinstance(steps, list) else _whole(record, "steps"),
        changed_files=_whole(record, "changed_files"),
        diff_lines=_whole(record, "diff_lines"),
        tokens=_whole(record, "tokens"),
        cost_usd=_number(record, "cost"),
        seconds=None if milliseconds is None else milliseconds / 1000,
        error_class=None if passed else error_class(events, record.get("status"), calls),
        conduct=conduct_of(events, calls) if events or calls else None,
        bucket=_name(record, "bucket"),
        efficiency=_number(record, "efficiency", most=1),
        dims=_dims(record),
    )


def _name(record: Record, key: str) -> str | None:
    if (value := record.get(key)) is None or type(value) is str:
        return value and value.strip()
    if type(value) not in (int, float):
        raise _wrong(key, "text or a number", value)
    return str(int(value) if value == int(value) else value)


def _boolean(record: Record, key: str) -> bool:
    if not isinstance(value := record.get(key), bool):
        raise _wrong(key, "true or false", value) if key in record else ValueError(f"has no `{key}`")
    return value


def _number(record: Record, key: str, most: float = _LARGEST) -> float | None:
    if (value := record.get(key)) is not None and not (type(value) in (int, float) and 0 <= value <= most):
        raise _wrong(key, "a number, 0 or more" if most == _LARGEST else f"a number from 0 to {most:.0f}", value)
    return value


def _whole(record: Record, key: str) -> int | None:
    return None if (value := _number(record, key)) is None else math.ceil(value)


def _calls(record: Record) -> list[Record]:
    """A bare name is a call with no label."""
    if not isinstance(calls := record.get("tool_calls") or [], list):
        raise _wrong("tool_calls", "a list", calls)
    described = [call if isinstance(call, dict) else {} for call in calls]
    for call in described:
        if call.get("correct") is not None:
            _boolean(call, "correct")
    return described


def _dims(record: Record) -> dict[str, float] | None:
    dims = record.get("dims") or {}
    if not isinstance(dims, dict) or any(type(value) not in (int, float, type(None)) for value in dims.values()):
        raise _wrong("dims", "an object of numbers", dims)
    return {name: min(max(value, 0), 1) for name, value in dims.items() if value is not None} or None


def _wrong(key: str, wanted: str, value: Any) -> ValueError:
    shown = (
        "an object"
        if isinstance(value, dict)
        else "a list"
        if isinstance(value, list)
        else orjson.dumps(value).decode()
    )
    return ValueError(f"`{key}` must be {wanted}, not {shown[:40]}")
