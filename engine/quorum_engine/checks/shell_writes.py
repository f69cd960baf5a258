"""Finds the files that a shell command visibly authors. A program's redirected output is not authored.

The text is the agent's, so it is read by a small linear scanner and never handed to the native parser.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile

from quorum_engine.checks.arguments import Unexpanded
from quorum_engine.checks.plain import WORD, without_quotes, word_value

_TOKEN = re.compile(
    rf"#[^\n]*|\\\n|(?P<redirect>[0-9&]?(?:<<<|<<-?|>>|>[&|]?|<))[ \t]*+(?P<target>{WORD})"
    rf"|(?P<end>&&|\|\||[;&|()\n])|(?P<word>{WORD})",
    re.DOTALL,
)
_TYPISTS = ("cat", "echo", "printf")
_KEYWORDS = ("if", "then", "else", "do", "{", "!")
_KINDS = {">": "Write", ">|": "Write", ">>": "Edit"}


@dataclass
class _Command:
    is_fed_text: bool = False
    words: list[str] = field(default_factory=list)
    redirects: list[tuple[str, str]] = field(default_factory=list)


def shell_writes(text: str) -> Iterator[tuple[str, str]]:
    """Each path, after `Write` or `Edit`: the tool that would have done the same."""
    folder = ""
    for command in _commands(text):
        name, *args = list(dropwhile(_KEYWORDS.__contains__, command.words)) or [""]
        operands = [word for word in args if not word.startswith("-")]
        if name == "cd":
            known = operands and not isinstance(operands[0], Unexpanded) and len(folder) < 4096
            folder = posixpath.join(folder, operands[0]) if known else "/"
        elif name in _TYPISTS:
            written = [(_KINDS[operator], path) for operator, path in command.redirects if operator in _KINDS]
            yield from _within(folder, written)
        elif name == "tee" and command.is_fed_text:
            yield from _within(folder, [("Edit" if "-a" in args else "Write", path) for path in operands])
        elif name == "sed" and any(word.startswith(("-i", "--in-place")) for word in args):
            yield from _within(folder, [("Edit", path) for path in operands[1:][-1:]])


def _within(folder: str, written: list[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(kind, posixpath.join(folder, path)) for kind, path in written if not isinstance(path, Unexpanded)]


def _commands(text: str) -> Iterator[_Command]:
    command, position = _Command(), 0
    delimiters: list[str] = []
    while token := _TOKEN.search(text, position):
        position = token.end()
        if token["word"]:
            command.words.append(word_value(token["word"]))
        elif operator := token["redirect"]:
            command.redirects.append((operator, word_value(token["target"])))
            command.is_fed_text |= operator.startswith("<<")
            delimiters += [without_quotes(token["target"])] if operator in ("<<", "<<-") else []
        elif token["end"]:
            yield command
            command = _Command(token["end"] == "|" and any(word in _TYPISTS for word in command.words[:1]))
        if token["end"] == "\n":
            for delimiter in delimiters:
                position = _after_document(text, position, delimiter)
            delimiters.clear()
    yield command


def _after_document(text: str, position: int, delimiter: str) -> int:
    while (end := text.find("\n", position)) >= 0:
        line, position = text[position:end], end + 1
        if line.lstrip("\t") == delimiter:
            return position
    return len(text)
