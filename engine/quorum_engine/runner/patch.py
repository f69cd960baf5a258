"""One file's change as a patch that `git apply` takes."""

import difflib
import io
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

_Span = tuple[str, int, int, int, int]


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
    body = list(_hunks(_lines(before), _lines(after)))
    head += f"--- {old}\n+++ {new}\n" if body else ""
    added, removed = (sum(line.startswith(sign) for line in body) for sign in (b"+", b"-"))
    return added, removed, head.encode() + b"".join(body)


def _hunks(old: Sequence[bytes], new: Sequence[bytes]) -> Iterable[bytes]:
    for group in _Shortest(old, new).get_grouped_opcodes(3) if old or new else ():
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


class _Shortest(difflib.SequenceMatcher[bytes]):
    """difflib's grouping over a shortest edit script: its own matcher overcounts, and is quadratic on repeats."""

    def __init__(self, old: Sequence[bytes], new: Sequence[bytes]) -> None:
        self._old, self._new = old, new

    def get_opcodes(self) -> list[_Span]:  # type: ignore[override]
        if not self._old or not self._new:
            return [("replace", 0, len(self._old), 0, len(self._new))]
        from rapidfuzz.distance import Indel

        return list(Indel.opcodes(self._old, self._new).as_list())


def _marked(sign: bytes, lines: Sequence[bytes]) -> list[bytes]:
    return [sign + line + (b"" if line.endswith(b"\n") else b"\n\\ No newline at end of file\n") for line in lines]


def _lines(content: Content | None) -> list[bytes]:
    return io.BytesIO(content.data).readlines() if content else []


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _quoted(name: str) -> str:
    return name if name.isprintable() and not set(name) & set('"\\') else json.dumps(name, ensure_ascii=False)
