"""The commands and functions of a bash text from the lab, found without running it."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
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


class Command(NamedTuple):
    words: tuple[str, ...]
    line: int
    function: str | None = None
    statement_end: int = 0
    """The byte offset after the outermost statement of its function that holds it."""
    in_background: bool = False


@dataclass
class Outline:
    parsed: bool = True
    """If not, the rest may be incomplete."""
    calls: list[Command] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    loose_lines: list[int] = field(default_factory=list)
    """Where statements stand outside every function."""
    sets_path: bool = False

    @cached_property
    def finds_own_programs(self) -> bool:
        """Whether a name that is not on PATH may be a command all the same."""
        return self.sets_path or any(call.words[0] in SOURCING for call in self.calls)


class _Place(NamedTuple):
    function: str | None = None
    statement_end: int = 0
    in_background: bool = False
    is_body: bool = False


def outline(text: str) -> Outline:
    from tree_sitter import Parser

    source = text.encode(errors="replace")
    root = Parser(_language()).parse(source).root_node
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split(b"\n"))]
    found = Outline(parsed=not root.has_error)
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
            words = map(word_value, [name, *map(_text, node.children_by_field_name("argument"))])
            found.calls.append(Command(tuple(words), bisect(line_starts, node.start_byte), *place[:3]))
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
        if node.type == "function_definition":
            yield child, _Place(name, is_body=True)
        elif child.child_count:
            end = child.end_byte if place.is_body else place.statement_end
            yield (
                child,
                _Place(place.function, end, place.in_background or (following is not None and following.type == "&")),
            )


def _text(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""
