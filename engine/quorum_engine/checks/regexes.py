"""Scenario regexes: JavaScript's, with POSIX class names."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from quorum_engine.checks.verb import Misuse

if TYPE_CHECKING:
    from regex import Pattern

MAX_SIZE = 200_000
_POSIX = {
    "space": r"\s",
    "blank": r" \t",
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "digit": "0-9",
    "upper": "A-Z",
    "lower": "a-z",
    "xdigit": "0-9A-Fa-f",
    "punct": r"!-/:-@\[-`{-~",
}
_SETS = {
    "d": "0-9",
    "D": r"\x00-/:-\U0010ffff",
    "w": "A-Za-z0-9_",
    "W": r"\x00-/:-@\[-\^`{-\U0010ffff",
    "s": r"\s\ufeff",
    "S": r"\S",
}
_ESCAPE = r"\\(?:x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|c[A-Za-z]|.)"
_TOKEN = re.compile(
    rf"\\k<\w+>|\\[1-9][0-9]?|{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\{{[0-9]+(?:,[0-9]*)?\}}"
    r"|\(\?(?:[:=!]|<[=!]|<\w+>)?|.",
    re.DOTALL,
)
_MEMBER = re.compile(rf"{_ESCAPE}|.", re.DOTALL)
_REPLACED = {
    ".": r"[^\n\r\u2028\u2029]",
    "$": r"\Z",
    "{": r"\{",
    "[]": "(?!)",
    "[^]": "(?s:.)",
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
}
_REFUSED = {"(?": "flags and this kind of group do not exist in JavaScript", "[": "a [ is not closed"}


@lru_cache(maxsize=1024)
def compile_js(source: str, ignore_case: bool = False) -> "Pattern[str]":
    import regex

    expanded = re.sub(r"\[:(\w+):\]", lambda name: _POSIX.get(name[1], name[0]), source)
    try:
        pieces = [_translate(token[0]) for token in _TOKEN.finditer(expanded)]
        _refuse_huge(pieces)
        return regex.compile("".join(pieces), regex.V0 | (regex.IGNORECASE if ignore_case else 0))
    except (regex.error, ValueError, RecursionError) as error:
        raise Misuse(f"{source!r} is not a regex: {getattr(error, 'msg', error)}") from None


def _refuse_huge(pieces: list[str]) -> None:
    """The compiler writes a repeated part out once for each time that it must occur, and once for the rest."""
    groups, last = [0], 0
    for piece in pieces:
        if piece == "+" or piece.startswith("{"):
            more = last * (1 if piece == "+" else int(piece[1:-1].partition(",")[0]))
            groups[-1], last = groups[-1] + more, last + more
        elif piece.startswith("(") and not piece.endswith(")"):
            groups.append(0)
        else:
            last = groups.pop() if piece == ")" and groups[1:] else 1
            groups[-1] += last
        if groups[-1] > MAX_SIZE:
            raise ValueError(f"with its repeats written out, it has more than {MAX_SIZE:,} parts")


def _translate(token: str) -> str:
    if token in _REFUSED:
        raise ValueError(_REFUSED[token])
    if token in _REPLACED:
        return _REPLACED[token]
    if token.startswith("["):
        opening = "[^" if token.startswith("[^") else "["
        return f"{opening}{_members(token[len(opening) : -1])}]"
    if not token.startswith("\\") or token == "\\":
        return token
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token[1] in "123456789":
        return f"(?:{token})"
    return f"[{_SETS[token[1]]}]" if token[1] in _SETS else _character(token)


def _members(body: str) -> str:
    tokens = _MEMBER.findall(body)
    sets = {index for index, token in enumerate(tokens) if token[0] == "\\" and token[1:] in _SETS}

    def member(index: int, token: str) -> str:
        if index in sets:
            return _SETS[token[1]]
        return "-" if token == "-" and not sets & {index - 1, index + 1} else _character(token)

    return "".join(member(index, token) for index, token in enumerate(tokens))


def _character(token: str) -> str:
    """One character, written as itself or as an escape."""
    if len(token) > 2:
        return rf"\x{ord(token[2]) % 32:02x}" if token[1] == "c" else token
    if len(token) == 2 and token[1] in "bfnrtv0":
        return r"\x00" if token[1] == "0" else token
    return re.escape(token[-1])
