"""The kinds of argument that verbs share."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

from quorum_engine.checks.regexes import compile_js
from quorum_engine.checks.verb import Misuse, Verb

OPERATORS: dict[str, Callable[[int, int], bool]] = {
    "eq": operator.eq,
    "ne": operator.ne,
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}


class Unexpanded(str):
    """A word as it is written, whose value only bash knows."""


class Matcher(NamedTuple):
    keys: list[str]
    value: str
    is_regex: bool


def compares(count: int, op: str, number: str) -> bool:
    return OPERATORS[op](count, int(number))


def weight_of(word: str) -> float:
    if isinstance(word, Unexpanded):
        return 1
    if not re.fullmatch(r"[0-9]{1,9}(\.[0-9]*)?|\.[0-9]+", word) or not float(word):
        raise Misuse(f"a weight is a number above 0, not {word!r}")
    return float(word)


def matchers(words: Sequence[str]) -> list[Matcher]:
    found = []
    rest = iter(words)
    for flag in rest:
        if flag in ("--eq", "--matches"):
            keys, equals, value = next(rest, "").partition("=")
            if not equals or not keys.strip(","):
                raise Misuse(f"{flag} takes KEY=VALUE")
            if flag == "--matches":
                compile_js(value)
            found.append(Matcher([key for key in keys.split(",") if key], value, flag == "--matches"))
    if not found:
        raise Misuse("at least one --eq or --matches is needed")
    return found


def validate(verb: Verb, args: Sequence[str]) -> None:
    """Raises Misuse. Validation ends at an unexpanded word, which may stand for any number of words."""
    for index, kind in enumerate(verb.parameters):
        if index >= len(args) and kind.startswith("["):
            return
        if index >= len(args):
            raise Misuse(f"too few arguments: write {verb.usage}")
        words = args[index:] if kind.endswith("...") else args[index : index + 1]
        if any(isinstance(word, Unexpanded) for word in words):
            return
        _validate_kind(kind.removesuffix("..."), words)
    if verb.exact and len(args) > len(verb.parameters):
        raise Misuse(f"too many arguments: write {verb.usage}")


def _validate_kind(kind: str, words: Sequence[str]) -> None:
    word = words[0]
    choices = list(OPERATORS) if kind == "OP" else kind.split("|")
    if kind == "MATCHER":
        matchers(words)
    elif not all(words):
        raise Misuse(f"{kind} is empty")
    elif kind == "RE":
        compile_js(word)
    elif kind == "N" and not re.fullmatch(r"\s*[-+]?[0-9]{1,18}\s*", word):
        raise Misuse(f"{word!r} is not a whole number")
    elif len(choices) > 1 and word not in choices:
        raise Misuse(f"{word!r} is not one of {', '.join(choices)}")
