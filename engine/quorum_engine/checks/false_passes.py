"""Post-checks that would pass whatever the agent did."""

import re

from quorum_engine.checks.arguments import Unexpanded, compares
from quorum_engine.checks.catalog import Check
from quorum_engine.checks.regexes import compile_js

_SUCCEEDS = re.compile(r"(?:.*(?:\|\||;)\s*)?(?:true|:|exit 0)\s*;?|(?:echo|printf)\b[^|&;<>$`\n]*", re.DOTALL)
_FAILS = re.compile(r"false|exit [1-9]\d*")
_ANY_LINES = ("", "x", " 0-")
_STOCK_WORDS = re.compile(r"completed|done|fine|loaded|ok|okay|page|pass|passed|response|success|true|yes|")


def always_passes(check: Check) -> bool:
    name, args = check.verb.name, check.args
    if any(isinstance(arg, Unexpanded) for arg in args):
        return False
    if check.verb.usage.endswith("OP N"):
        number = max(int(args[2]), 0)
        return all(compares(count, args[1], args[2]) != check.negated for count in (0, number, number + 1))
    if name == "command-succeeds":
        return (_FAILS if check.negated else _SUCCEEDS).fullmatch(args[0].strip()) is not None
    if check.negated:
        return False
    if name == "file-contains":
        return all(map(compile_js(args[1]).search, _ANY_LINES))
    if name == "work-contains":
        return _STOCK_WORDS.fullmatch(args[0].strip().lower()) is not None
    return name == "file-exists" and args[0] in (".", "./", "..", "*", "**", "**/*")


def passes_when_idle(check: Check) -> bool:
    """Whether it only asserts that something is absent."""
    if check.verb.name == "tool-count" and not any(isinstance(arg, Unexpanded) for arg in check.args):
        return compares(0, check.args[1], check.args[2]) != check.negated
    return check.verb.negative != check.negated and (not check.negated or check.verb.name != "command-succeeds")
