"""All that the judge may see: the trace, the diff and the agent's files. Its methods block."""

import posixpath
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import islice
from pathlib import Path

from quorum_engine.contracts.verdict import Limit
from quorum_engine.drivers.transcript import Transcript
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.store.work import Work
from quorum_engine.trace.trace import Trace

PAGE = 20_000
_MAX_FILE_BYTES = 32 << 20
_MAX_SEARCHED_BYTES = 256 << 20
_MAX_HITS = 40
_MAX_LISTED = 400
_LINES = re.compile(r"(?::|#L)\d+(?:[-:]L?\d+)?\Z")


class Dossier:
    def __init__(self, run_dir: Path, trace: Trace, trace_gap: str | None, limit: Limit | None) -> None:
        self.trace_gap = trace_gap
        self.limit = limit
        """The limit of the agent's own that ended the session."""
        self.transcript = Transcript(trace)
        self.diff = (read_beneath(run_dir, layout.DIFF, 64 << 20) or b"").decode(errors="replace")
        self._work = Work(run_dir)
        self._run_name = run_dir.name

    def cited(self, citation: str) -> str | None:
        """The step or file that a citation names, if it exists. Models copy whole headings and add line numbers."""
        citation = citation.strip()
        if not citation.startswith("file:"):
            name = citation.removeprefix("result of ").partition(" ")[0].strip("[],")
            return name if name in self.transcript.citations else None
        path = citation.removeprefix("file:")
        for name in map(self._in_run, (path, _LINES.sub("", path))):
            if self._work.read(name, 0) is not None or f"\n--- a/{_from_workdir(name)}\n" in self.diff:
                return f"file:{_from_workdir(name)}"
        return None

    def read(self, name: str, offset: int) -> str:
        if (text := self._text(name)) is None:
            return "There is no such regular file in the agent's work."
        end = min(offset + PAGE, len(text))
        return f"[characters {min(offset, end)} to {end} of {len(text)}]\n{text[offset:end]}"

    def search(self, text: str, within: str) -> str:
        found = list(islice(self._hits(re.compile(re.escape(text), re.IGNORECASE), within), _MAX_HITS + 1))
        if len(found) > _MAX_HITS:
            found[-1] = "[there are more matches; search for something more exact]"
        return "\n".join(found) or "No match."

    def listing(self, folder: str) -> str:
        folder = _from_workdir(self._in_run(folder))
        prefix = "" if folder.strip("./") == "" else f"{folder}/"
        paths = [path for path in self._paths if path.startswith(prefix)]
        more = [f"[and {len(paths) - _MAX_LISTED} more; list one folder]"] * (len(paths) > _MAX_LISTED)
        return "\n".join(
            [*(ascii(path)[1:-1] if not path.isprintable() else path for path in paths[:_MAX_LISTED]), *more]
        )

    @cached_property
    def _paths(self) -> list[str]:
        files = (entry.path for entry in self._work.entries(skip_bulk=True) if entry.is_file)
        return sorted(map(_from_workdir, files))

    def _text(self, name: str) -> str | None:
        if name in ("trace", "diff"):
            return self.transcript.text if name == "trace" else self.diff
        data = self._work.read(self._in_run(name.removeprefix("file:")), _MAX_FILE_BYTES)
        if data is None or b"\0" in data[:8000]:
            return None if data is None else "(a binary file)"
        return data.decode(errors="replace") + "\n[the rest cannot be read]" * (len(data) == _MAX_FILE_BYTES)

    def _hits(self, pattern: re.Pattern[str], within: str) -> Iterator[str]:
        room = _MAX_SEARCHED_BYTES
        for name in (f"file:{path}" for path in self._paths) if within == "files" else [within]:
            text = self._text(name) or ""
            for match in pattern.finditer(text):
                step = f", in {self.transcript.heading_at(match.start())}" if name == "trace" else ""
                excerpt = " ".join(text[max(0, match.start() - 100) : match.end() + 150].split())
                yield f"{' '.join(name.split())} offset {match.start()}{step}\n| {excerpt}"
            if (room := room - len(text)) < 0:
                yield "[the other files are too large to search]"
                return

    def _in_run(self, path: str) -> str:
        """The trace names files by the absolute paths that they had, wherever the run was then."""
        _, found, rest = path.partition(f"/{self._run_name}/")
        return posixpath.normpath(rest if found and path.startswith("/") else posixpath.join(layout.WORKDIR, path))


def _from_workdir(path: str) -> str:
    return posixpath.relpath(f"/{path}", f"/{layout.WORKDIR}")
