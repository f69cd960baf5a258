"""Reads a JSON or JSONL file of results, and finds the line of a record that is wrong."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from quorum_engine.contracts.errors import ConfigError

MAX_BYTES = 1 << 30

_SEPARATOR = re.compile(r"[\s,:]*")


@dataclass(frozen=True)
class ResultsFile:
    path: Path
    text: str
    document: Any
    """JSONL becomes a list."""
    is_lines: bool = False

    @property
    def records(self) -> list[dict[str, Any]]:
        """The runs of a runs file: a list, `{"runs": [...]}`, JSONL, or a single run."""
        runs = self.document.get("runs", [self.document]) if isinstance(self.document, dict) else self.document
        if not isinstance(runs, list) or not runs:
            raise ConfigError(f'{self.path}: holds no runs; expected a JSON list, {{"runs": [...]}} or JSONL')
        for index, record in enumerate(runs):
            if not isinstance(record, dict):
                raise self.error(index, "a run must be a JSON object")
        return runs

    def error(self, index: int, cause: str) -> ConfigError:
        """About the record at `index`."""
        if self.is_lines:
            line = next(islice(_filled_lines(self.text), index, None))[0]
        else:
            line = self.text.count("\n", 0, self._offset(index)) + 1
        return ConfigError(f"{self.path}:{line}: run {index + 1}: {cause}")

    def _offset(self, index: int) -> int:
        start = len(self.text) - len(self.text.lstrip())
        if isinstance(self.document, dict):
            if "runs" not in self.document:
                return start
            start = self._member(start, 2 * list(self.document).index("runs") + 1)
        return self._member(start, index)

    def _member(self, opening: int, index: int) -> int:
        """Where the value at `index` starts in the list or object that opens at `opening`. Keys count as values."""
        at = opening + 1
        while True:
            at = gap.end() if (gap := _SEPARATOR.match(self.text, at)) else at
            if not index:
                return at
            at, index = json.JSONDecoder().raw_decode(self.text, at)[1], index - 1


def read_results_file(path: Path) -> ResultsFile:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path}: is larger than {MAX_BYTES >> 30} GiB")
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise ConfigError(f"{path}: is not UTF-8 text; save it as UTF-8") from error
    if not text.strip():
        raise ConfigError(f"{path}: is empty")
    try:
        return ResultsFile(path, text, orjson.loads(text))
    except orjson.JSONDecodeError as error:
        first = next(_filled_lines(text))[1].strip()
        if not (first.startswith("{") and first.endswith("}")):
            raise _not_json(path, error.lineno, error) from error
    return ResultsFile(path, text, [_line(path, *numbered) for numbered in _filled_lines(text)], is_lines=True)


def _filled_lines(text: str) -> Iterator[tuple[int, str]]:
    return ((number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip())


def _line(path: Path, number: int, line: str) -> Any:
    try:
        return orjson.loads(line.lstrip("\ufeff"))  # files that were joined keep each part's byte order mark
    except orjson.JSONDecodeError as error:
        raise _not_json(path, number, error) from error


def _not_json(path: Path, line: int, error: orjson.JSONDecodeError) -> ConfigError:
    is_float = error.doc[max(error.pos - 1, 0) :][:10].lstrip(" :,[-").startswith(("NaN", "Infinity"))
    cause = "JSON has no NaN or Infinity; write null for an unknown number" if is_float else error.msg
    return ConfigError(f"{path}:{line}: is not valid JSON: {cause}")
