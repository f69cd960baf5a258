"""Finds the tool calls in the JavaScript that Codex's `exec` tool runs, without running it."""

import re
from dataclasses import dataclass
from typing import Any

MAX_DEPTH = 50
_FRAGMENT = 4000
_TOKEN = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z)
    | (?P<token> "(?:\\.|[^"\\\n])*+"? | '(?:\\.|[^'\\\n])*+'? | (?:String\.raw)?`(?:\\.|[^`\\])*+`?
               | [\w$]++ | => | && | \|\| | \?[.?] | \S )""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u\{[0-9a-fA-F]{1,5}\}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_PLACEHOLDER = re.compile(r"(?<!\\)\$\{")
_WORDS = {"true": True, "false": False, "null": None}
_BRANCHES = frozenset({"if", "for", "while", "switch", "catch", "function", "=>", "?", "&&", "||", "??"})


class Computed(str):
    """The source text of a value that only running the script would tell."""


@dataclass(frozen=True)
class Script:
    calls: list[tuple[str, Any]]
    """The name and first argument of each `tools.NAME(...)`."""
    branches: bool
    """Whether it may leave a call out, or repeat one."""


def parse(source: str) -> Script:
    return _Parser(source).script()


class _Parser:
    def __init__(self, source: str) -> None:
        self._source = source
        self._matches = [match for match in _TOKEN.finditer(source) if match["token"]]
        self._tokens = [match["token"] for match in self._matches]
        self._constants: dict[str, Any] = {}
        self._closers: dict[int, int] = {}
        opened: list[int] = []
        for index, token in enumerate(self._tokens):
            if token in ("(", "[", "{"):
                opened.append(index)
                if len(opened) > MAX_DEPTH:
                    raise ValueError(f"the script nests deeper than {MAX_DEPTH}")
            elif token in (")", "]", "}") and opened:
                self._closers[opened.pop()] = index

    def script(self) -> Script:
        calls = []
        for index, token in enumerate(self._tokens):
            if token not in ("const", "tools"):
                continue
            match self._tokens[index : index + 4]:
                case ["const", name, "=", _]:
                    self._constants[name] = self._value(index + 3, self._statement_end(index + 3))
                case ["tools", ".", name, "("]:
                    arguments = self._pieces(index + 3)
                    calls.append((name, self._value(*arguments[0]) if arguments else {}))
        return Script(calls, not _BRANCHES.isdisjoint(self._tokens))

    def _statement_end(self, index: int) -> int:
        while index < len(self._tokens) and self._tokens[index] not in (";", "const", "await", "text"):
            index = self._closers.get(index, index) + 1
        return index

    def _pieces(self, opener: int) -> list[tuple[int, int]]:
        """The spans between the commas inside a bracket."""
        end = self._closers.get(opener, len(self._tokens))
        pieces, start, index = [], opener + 1, opener + 1
        while index < end:
            if self._tokens[index] == ",":
                pieces.append((start, index))
                start = index + 1
            index = self._closers.get(index, index) + 1
        return [*pieces, (start, end)] if start < end else pieces

    def _value(self, start: int, end: int) -> Any:
        if start >= end:
            return Computed()
        first = self._tokens[start]
        if self._closers.get(start) == end - 1 and first == "{":
            return dict(self._member(*piece) for piece in self._pieces(start))
        if self._closers.get(start) == end - 1 and first == "[":
            return [self._value(*piece) for piece in self._pieces(start)]
        if end - start == 1:
            return self._atom(first)
        begin = self._matches[start].start()
        return Computed(self._source[begin : min(self._matches[end - 1].end(), begin + _FRAGMENT)])

    def _member(self, start: int, end: int) -> tuple[str, Any]:
        has_value = self._tokens[start + 1 : start + 2] == [":"]
        return self._tokens[start].strip("\"'"), self._value(start + 2 if has_value else start, end)

    def _atom(self, token: str) -> Any:
        if token.startswith("String.raw`"):
            text = token.removeprefix("String.raw")[1:-1]
        elif token[0] in "\"'`":
            text = _unescape(token[1:-1])
        elif token.isdecimal():
            return int(token)
        else:
            return _WORDS.get(token, self._constants.get(token, Computed(token)))
        return Computed(text) if token.endswith("`") and _PLACEHOLDER.search(token) else text


def _unescape(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1]
        return chr(int(code[1:].strip("{}"), 16)) if len(code) > 1 else _ESCAPES.get(code, code)

    return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
