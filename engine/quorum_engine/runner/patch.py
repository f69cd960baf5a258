"""One file's change as a patch that `git apply` takes."""

import difflib
import io
import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_Span = tuple[str, int, int, int, int]
_MOST_PAIRS = 20_000**2


@dataclass(frozen=True, slots=True)
class Content:
    mode: int
    data: bytes
    lines: int | None = None
    """Set for a file that cannot be shown, whose `data` is only a fingerprint."""

    @property
    def is_text(self) -> bool:
        return self.lines is None and b"\0" not in self.data[:8000]

    @property
    def line_count(self) -> int:
        return len(_lines(self)) if self.is_text else self.lines or 0


def file_patch(path: str, before: Content | None, after: Content | None) -> tuple[int, int, bytes]:
    """Lines added, lines removed, and the patch. A binary file has no lines."""
    old, new = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    head = f"diff --git {old} {new}\n"
    if before is None and after:
        head, old = f"{head}new file mode {after.mode:o}\n", "/dev/null"
    elif before and after is None:
        head, new = f"{head}deleted file mode {before.mode:o}\n", "/dev/null"
    elif before and after and before.mode != after.mode:
        head += f"old mode {before.mode:o}\nnew mode {after.mode:o}\n"
    if (before.data if before else None) == (after.data if after else None):
        return 0, 0, head.encode()
    if not all(side.is_text for side in (before, after) if side):
        added, removed = (side.line_count if side else 0 for side in (after, before))
        return added, removed, f"{head}Binary files {old} and {new} differ\n".encode()
    edit = _Edit(_lines(before), _lines(after))
    body = b"".join(_hunks(edit))
    head += f"--- {old}\n+++ {new}\n" if body else ""
    return len(edit.new) - edit.kept, len(edit.old) - edit.kept, head.encode() + body


def _hunks(edit: "_Edit") -> Iterable[bytes]:
    old, new = edit.old, edit.new
    for group in edit.get_grouped_opcodes(3) if old or new else ():
        first, last = group[0], group[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@\n".encode()
        pending: list[bytes] = []
        for kind, old_start, old_end, new_start, new_end in group:
            if kind == "equal":
                yield from pending
                pending = []
            yield from _marked(b" " if kind == "equal" else b"-", old[old_start:old_end])
            if kind != "equal":
                pending += _marked(b"+", new[new_start:new_end])
        yield from pending


class _Edit(difflib.SequenceMatcher[bytes]):
    """difflib's grouping over a shortest edit script: its own matcher overcounts, and is quadratic on repeats.

    Finding the shortest is quadratic too, and holds the GIL. So where the changed stretch is very long it is shown
    as replaced whole, and counted as if lines that merely moved were kept.
    """

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        self.old, self.new = old, new
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        old_end, new_end = len(old) - tail, len(new) - tail
        if 0 < (old_end - head) * (new_end - head) <= _MOST_PAIRS:
            from rapidfuzz.distance import Indel

            self._spans: list[_Span] = list(Indel.opcodes(old, new).as_list())
            self.kept = sum(end - start for kind, start, end, _, _ in self._spans if kind == "equal")
        else:
            ends = ("equal", 0, head, 0, head), ("equal", old_end, len(old), new_end, len(new))
            self._spans = [ends[0], ("replace", head, old_end, head, new_end), ends[1]]
            self.kept = (Counter(old) & Counter(new)).total()

    def get_opcodes(self) -> list[_Span]:  # type: ignore[override]
        return self._spans


def _shared(old: Sequence[bytes], new: Sequence[bytes]) -> int:
    pairs = enumerate(zip(old, new, strict=False))
    return next((at for at, (one, other) in pairs if one != other), min(len(old), len(new)))


def _marked(sign: bytes, lines: Sequence[bytes]) -> list[bytes]:
    return [sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines]


def _lines(content: Content | None) -> list[bytes]:
    return io.BytesIO(content.data).readlines() if content else []


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _quoted(name: str) -> str:
    return name if name.isprintable() and not set(name) & set('"\\') else json.dumps(name, ensure_ascii=False)
