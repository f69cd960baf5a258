"""Where the tool calls of two runs part."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Literal, NamedTuple

import orjson

from quorum_engine.contracts.session import Call
from quorum_engine.sandbox import layout

MAX_CALLS = 2000
"""Calls past this many are left out, since matching takes quadratic time at worst."""

_SUBJECTS = ("command", "file_path", "skill", "pattern", "url", "query", "question", "description", "prompt", "path")
_COMMENTARY = ("description", "timeout")
_RUN_FOLDER = re.compile(rf"(?<![^\s\"'=])/[^\s\"'=]*?/{layout.WORKDIR}(/|\b)")


class Pair(NamedTuple):
    """Indices into the two runs' calls. `changed` is the same tool on the same subject with other arguments."""

    left: int | None
    right: int | None
    kind: Literal["same", "changed", "different"]


def subject(call: Call) -> str:
    """What a call acts on, with paths relative to the workdir, since each run has its own."""
    named = (value for name in _SUBJECTS if isinstance(value := call.arguments.get(name), str) and value)
    return _relative(next(named, None) or _arguments(call))


def align(left: Sequence[Call], right: Sequence[Call]) -> list[Pair]:
    left, right = left[:MAX_CALLS], right[:MAX_CALLS]
    ours, theirs = ([(call.name, subject(call)) for call in calls] for calls in (left, right))
    shared = next((index for index, (a, b) in enumerate(zip(ours, theirs, strict=False)) if a != b), None)
    shared = min(len(ours), len(theirs)) if shared is None else shared
    pairs = [_matched(left, right, index, index) for index in range(shared)]
    for tag, lefts, rights in _stretches(ours, theirs, shared):
        if tag == "equal":
            pairs += [_matched(left, right, a, b) for a, b in zip(lefts, rights, strict=True)]
        else:
            pairs += [Pair(a, b, "different") for a, b in zip_longest(lefts, rights)]
    return pairs


def parting(pairs: Sequence[Pair]) -> int | None:
    """The index of the first pair in which the runs differ."""
    return next((index for index, pair in enumerate(pairs) if pair.kind != "same"), None)


def finding(pairs: Sequence[Pair]) -> str:
    if (parted := parting(pairs)) is None:
        said = "the same calls throughout"
    else:
        said = f"they part after {parted:,} call{'s' * (parted > 1)}" if parted else "they part at the first call"
    is_cut = any(MAX_CALLS - 1 in pair[:2] for pair in pairs)
    return f"{said}; the first {MAX_CALLS:,} are shown" if is_cut else said


def _stretches(
    ours: list[tuple[str, str]], theirs: list[tuple[str, str]], skip: int
) -> Iterator[tuple[str, range, range]]:
    for tag, a, a_end, b, b_end in SequenceMatcher(None, ours[skip:], theirs[skip:]).get_opcodes():
        yield tag, range(skip + a, skip + a_end), range(skip + b, skip + b_end)


def _matched(left: Sequence[Call], right: Sequence[Call], a: int, b: int) -> Pair:
    return Pair(a, b, "same" if _relative(_arguments(left[a])) == _relative(_arguments(right[b])) else "changed")


def _arguments(call: Call) -> str:
    arguments = {name: value for name, value in call.arguments.items() if name not in _COMMENTARY}
    return orjson.dumps(arguments, option=orjson.OPT_SORT_KEYS).decode() if arguments else ""


def _relative(text: str) -> str:
    return _RUN_FOLDER.sub(lambda found: "" if found[1] else ".", text) if layout.WORKDIR in text else text
