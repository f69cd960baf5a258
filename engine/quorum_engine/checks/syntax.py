"""The commands and functions of any bash text, found without running it."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import accumulate
from typing import TYPE_CHECKING, NamedTuple

from quorum_engine.checks.plain import word_value

if TYPE_CHECKING:
    from tree_sitter import Language, Node

BUILTINS = frozenset(
    """. : [ alias bg bind break builtin caller cd command compgen complete continue coproc declare dirs disown echo
    enable eval exec exit export false fc fg getopts hash help history jobs kill let local logout mapfile popd printf
    pushd pwd read readarray readonly return set shift shopt source suspend test time times trap true type typeset
    ulimit umask unalias unset wait""".split()  # noqa: SIM905
)
SOURCING = ("source", ".", "eval")
_LONGEST = 1 << 20
_WRAPPING = ("list", "pipeline", "negated_command")


class Command(NamedTuple):
    words: tuple[str, ...]
    line: int
    function: str | None = None
    statement_end: int = 0
    """The byte offset after the outermost statement of its function that holds it."""
    in_background: bool = False
    redirects: tuple[tuple[str, str], ...] = ()
    """The operator and path of each redirection of its stdout to a file."""
    fed_text: bool = False
    """Its stdin is a here-document, or comes from cat, echo or printf."""


@dataclass
class Outline:
    parsed: bool = True
    """If not, the rest may be incomplete."""
    calls: list[Command] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    loose_lines: list[int] = field(default_factory=list)
    """Where statements stand outside every function."""
    sets_path: bool = False

    @property
    def finds_own_programs(self) -> bool:
        """Whether a name that is not on PATH may be a command all the same."""
        return self.sets_path or any(call.words[0] in SOURCING for call in self.calls)


class _Place(NamedTuple):
    function: str | None = None
    statement_end: int = 0
    in_background: bool = False
    is_body: bool = False
    redirected: "Node | None" = None


def outline(text: str) -> Outline:
    from tree_sitter import Parser

    source = text.encode(errors="replace")
    root = Parser(_language()).parse(source[:_LONGEST]).root_node
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    found = Outline(parsed=not root.has_error and len(source) <= _LONGEST)
    for node in root.named_children:
        if node.type not in ("comment", "function_definition"):
            found.loose_lines.append(bisect(line_starts, node.start_byte))
    pending = [(root, _Place())]
    while pending:
        node, place = pending.pop()
        name = _text(node.child_by_field_name("name"))
        if node.type == "function_definition":
            found.functions.add(name)
        elif node.type == "variable_assignment":
            found.sets_path |= name == "PATH"
        elif node.type == "command" and name:
            found.calls.append(_command(node, name, bisect(line_starts, node.start_byte), place))
        pending += reversed(list(_inside(node, name, place)))
    return found


@cache
def _language() -> "Language":
    import tree_sitter_bash
    from tree_sitter import Language

    return Language(tree_sitter_bash.language())


def _inside(node: "Node", name: str, place: _Place) -> Iterator[tuple["Node", _Place]]:
    children = node.children
    for child, following in zip(children, [*children[1:], None], strict=False):
        if not child.child_count:
            continue
        if node.type == "function_definition":
            yield child, _Place(name, is_body=True)
            continue
        if node.type == "redirected_statement":
            redirected = node if child == children[0] else None
        else:
            redirected = place.redirected if following is None and node.type in _WRAPPING else None
        end = child.end_byte if place.is_body else place.statement_end
        in_background = place.in_background or (following is not None and following.type == "&")
        yield child, _Place(place.function, end, in_background, redirected=redirected)


def _command(node: "Node", name: str, line: int, place: _Place) -> Command:
    words = [name, *map(_text, node.children_by_field_name("argument"))]
    redirects = [child for parent in (node, place.redirected) if parent for child in parent.named_children]
    documents = [child for child in redirects if child.type in ("heredoc_redirect", "herestring_redirect")]
    written = []
    for redirect in (*redirects, *(child for document in documents for child in document.named_children)):
        if redirect.type == "file_redirect" and (targets := redirect.children_by_field_name("destination")):
            words += map(_text, targets[1:])
            if redirect.children[0].type in (">", ">>", ">|"):
                written.append((redirect.children[0].type, word_value(_text(targets[0]))))
    piped = node.parent if node.parent and node.parent.type == "pipeline" else None
    fed_text = bool(documents) or _text(piped, 7).startswith(("cat", "echo", "printf", "|"))
    return Command(tuple(map(word_value, words)), line, *place[:3], tuple(written), fed_text)


def _text(node: "Node | None", most: int | None = None) -> str:
    return (node.text or b"")[:most].decode(errors="replace") if node else ""
