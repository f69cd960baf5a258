"""Logs and diffs as blocks."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import Any

from quorum_tui.viewing.document import Block, Line
from quorum_tui.viewing.spans import Span
from quorum_tui.viewing.window import Record

_LONGEST_HIGHLIGHTED = 300
_TOKEN_INKS = {
    "Token.Keyword": "tool",
    "Token.Operator.Word": "tool",
    "Token.Literal.String": "running",
    "Token.Literal.Number": "indeterminate",
    "Token.Name.Function": "accent",
    "Token.Name.Class": "accent",
    "Token.Comment": "dim italic",
}
_SIGNS = {"+": ("pass bold", "on-added"), "-": ("fail bold", "on-removed"), " ": ("", "")}


def size(count: int) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count} B"


def log_blocks(records: list[Record]) -> list[Block]:
    return [Block(record.start, partial(_log_line, record), record.end) for record in records]


def diff_blocks(records: list[Record]) -> list[Block]:
    blocks: list[Block] = []
    path, in_header = "", False
    for record in records:
        head = record.head
        if head.startswith(b"diff --git "):
            path, in_header = _text(record).rpartition(" b/")[2].rstrip('"'), True
            blocks.append(Block(record.start, partial(_file_heading, path, bool(blocks)), record.end))
            continue
        in_header = in_header and not head.startswith(b"@@")
        if not (in_header and head.startswith((b"index ", b"--- ", b"+++ "))):
            blocks.append(Block(record.start, partial(_diff_line, record, path), record.end))
    return blocks


def changed_line(line: str, path: str) -> Line:
    """A line of a unified diff, highlighted as the language of `path`."""
    ink, ground = _SIGNS[line[0]]
    return Line(list(_highlighted(line[1:], path)), [(line[0] + " ", ink)], ground=ground)


def _text(record: Record) -> str:
    return record.head.decode(errors="replace").removesuffix("\r")


def _log_line(record: Record, _: bool) -> list[Line]:
    tail = [(f"+{size(record.left_out)} clipped", "indeterminate")] if record.left_out else []
    return [Line([(_text(record), "")], tail=tail)]


def _file_heading(path: str, spaced: bool, _: bool) -> list[Line]:
    return [*([Line()] * spaced), Line([(path, "bold")], [("  ", "")], ground="on-bar")]


def _diff_line(record: Record, path: str, _: bool) -> list[Line]:
    line = _text(record)
    if line[:1] in _SIGNS and not record.left_out:
        return [changed_line(line, path)]
    return _log_line(record, False) if record.left_out else [Line([(line, "dim")], [("  ", "")])]


def _highlighted(code: str, path: str) -> Iterator[Span]:
    lexer = _lexer(path.rpartition(".")[2]) if "." in path and len(code) <= _LONGEST_HIGHLIGHTED else None
    for token, text in lexer.get_tokens(code) if lexer else [("", code)]:
        ink = next((ink for kind, ink in _TOKEN_INKS.items() if str(token).startswith(kind)), "")
        yield text.rstrip("\n"), ink


@lru_cache(64)
def _lexer(extension: str) -> Any:
    from rich.syntax import Syntax

    return Syntax("", Syntax.guess_lexer(f"file.{extension}")).lexer
