"""What can be told about a checks.sh before it runs. Everything here is cached by the file's text."""

import re
from functools import lru_cache
from typing import NamedTuple

from quorum_engine.checks import syntax
from quorum_engine.checks.arguments import Unexpanded
from quorum_engine.checks.catalog import COMMANDS
from quorum_engine.checks.plain import NotPlain, read_plain
from quorum_engine.checks.syntax import Command, Outline

# For text that only bash can parse: the mark goes before the function's closing brace.
_MARK_BY_BASH = r"""
_quorum_text=$(declare -f "$_quorum_phase") && eval "${_quorum_text%?}_quorum_reached; }"
"""


class Marked(NamedTuple):
    text: str
    has_mark: bool


@lru_cache(maxsize=1024)
def outline(text: str) -> Outline:
    phases = read_plain(text)
    if isinstance(phases, NotPlain) or not only_checks(text):
        return syntax.outline(text)
    calls = [Command(line.words, line.number, name) for name, lines in phases.items() for line in lines]
    return Outline(calls=calls, functions=set(phases))


@lru_cache(maxsize=1024)
def only_checks(text: str) -> bool:
    """Whether the file is plain, and each of its lines is a check."""
    phases = read_plain(text)
    return not isinstance(phases, NotPlain) and all(
        line.words[0] in COMMANDS for lines in phases.values() for line in lines
    )


@lru_cache(maxsize=1024)
def literal_checks(text: str, phase: str) -> list[tuple[str, ...]] | None:
    """The phase's checks, if running them takes no bash."""
    phases = read_plain(text)
    if isinstance(phases, NotPlain) or (phase == "post" and phases and phase not in phases):
        return None
    checks = [line.words for line in phases.get(phase, [])]
    literal = not any(isinstance(word, Unexpanded) for words in checks for word in words)
    return checks if literal and all(words[0] in COMMANDS for words in checks) else None


def runs_commands(text: str) -> bool:
    """Post-checks that run no command change nothing, and need nothing but the files."""
    checks = literal_checks(text, "post")
    return checks is None or any("command-succeeds" in words for words in checks)


def may_check(call: Command, script: Outline) -> bool:
    name = call.words[0]
    if name in COMMANDS or name in script.functions or name in syntax.SOURCING or isinstance(name, Unexpanded):
        return True
    return name == "time" or (script.finds_own_programs and name not in syntax.BUILTINS)


@lru_cache(maxsize=1024)
def marked(text: str, phase: str) -> Marked:
    """The text with a call after the phase's last check, which shows whether the phase left early."""
    script = syntax.outline(text)
    if not script.parsed and re.search(rf"\b{phase}\s*[({{]", text):
        return Marked(text + _MARK_BY_BASH, True)
    checks = [call for call in script.calls if call.function == phase and may_check(call, script)]
    if not checks:
        return Marked(text, False)
    source, end = text.encode(), max(call.statement_end for call in checks)
    rest = source[end:]
    if rest.lstrip(b" \t").startswith(b"&"):
        end, joint, after = end + rest.index(b"&") + 1, " ", ";"
    else:
        joint, after = ("\n" if "<<" in text and rest.startswith(b"\n") else "; "), ""
    in_background = any(call.in_background and call.words[0] in {*COMMANDS, *script.functions} for call in checks)
    mark = f"{joint}{'wait; ' if in_background else ''}_quorum_reached{after}"
    return Marked(f"{source[:end].decode()}{mark}{source[end:].decode()}", True)
