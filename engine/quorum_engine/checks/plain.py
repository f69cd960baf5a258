"""Reads a *plain* checks.sh: pre() and post(), holding one simple command on each line.

Manifests are extracted from such a file, and a phase whose words need no expansion is run without bash.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from quorum_engine.checks.arguments import Unexpanded

_PIECE = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^ \t\n'"\\;&|()<>`]"""
_PIECES = re.compile(_PIECE, re.DOTALL)
WORD = f"(?:{_PIECE})++"
_COMMAND = re.compile(f"(?:(?!#){WORD}[ \t]*+)++")
_BARE = re.compile(r"[A-Za-z0-9_./-]+")
_OPENING = re.compile(r"(pre|post)[ \t]*\(\)[ \t]*\{")
_EXPANDS_IN_QUOTES = re.compile(r'`|\$(?!"\Z)')
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')


class Line(NamedTuple):
    number: int
    text: str
    words: tuple[str, ...]


class NotPlain(NamedTuple):
    line: int
    reason: str


def word_value(written: str) -> str:
    """The word after quote removal, or an Unexpanded if bash would do more to it."""
    if _BARE.fullmatch(written):
        return written
    pieces = _PIECES.findall(written)
    if sum(map(len, pieces)) != len(written) or any(map(_expands, pieces)):
        return Unexpanded(written)
    return "".join(map(_unquoted, pieces))


def without_quotes(written: str) -> str:
    return "".join(map(_unquoted, _PIECES.findall(written)))


@lru_cache(maxsize=1024)
def read_plain(text: str) -> dict[str, list[Line]] | NotPlain:
    phases: dict[str, list[Line]] = {}
    body: list[Line] | None = None
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.lstrip(" \t")
        if not line or line.startswith("#"):
            continue
        if body is None:
            if not (opening := _OPENING.fullmatch(line.rstrip(" \t"))) or opening[1] in phases:
                return NotPlain(number, "only one `pre() {` and one `post() {` may stand outside the functions")
            body = phases[opening[1]] = []
        elif line.rstrip(" \t") == "}":
            if not body:
                return NotPlain(number, "an empty function needs a `:`")
            body = None
        elif _COMMAND.fullmatch(line) and "\0" not in line:
            body.append(Line(number, line, tuple(map(word_value, re.findall(WORD, line)))))
        else:
            return NotPlain(number, "the line is not one simple command without a trailing comment")
    if body is not None:
        return NotPlain(number, "a function is not closed by a line holding only `}`")
    return {name: [line for line in lines if line.words != (":",)] for name, lines in phases.items()}


def _expands(piece: str) -> bool:
    if piece[0] == '"':
        return _EXPANDS_IN_QUOTES.search(re.sub(r"(?s)\\.", "_", piece)) is not None
    return len(piece) == 1 and piece in "$*?[{~"


def _unquoted(piece: str) -> str:
    if piece[0] == '"':
        return _ESCAPED_IN_QUOTES.sub(lambda escape: escape[1] or "", piece[1:-1])
    if piece[0] == "'":
        return piece[1:-1]
    return piece[-1] if piece != "\\\n" else ""
