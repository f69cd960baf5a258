"""`rubric_hidden.json`, turned into the checks that decide it."""

import json
import shlex
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.rubric import Checkers, Rubric
from quorum_engine.lab.document import Document
from quorum_engine.lab.text_file import read_text

HIGH_RISK = "high-risk"

_SAID_ANYWAY = frozenset(
    "completed done fine loaded ok okay page pass passed response success true yes "  # noqa: SIM905
    "成功 完成 正常 通过 页面 响应 加载".split()
)
"""Words that turn up in a transcript whether or not the work was done."""


def read_rubric(path: Path) -> dict[str, Any]:
    """The fields of a Scenario that its rubric sets."""
    document = Document(path, _parse(path))
    rubric = document.validate(Rubric)
    _refuse_unsound(document, rubric)
    return {"title": rubric.title.strip(), "tags": (HIGH_RISK,) if rubric.high_risk else (), "checks": _checks(rubric)}


def _parse(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        for key, count in Counter(key for key, _ in pairs).items():
            if count > 1:
                raise ConfigError(f"{path}: {key[:60]}: is given twice")
        return {key: value for key, value in pairs if value is not None and not key.startswith(("_", "$"))}

    try:
        return json.loads(read_text(path), object_pairs_hook=unique)
    except json.JSONDecodeError as error:
        rule = "JSON takes no comments, trailing commas or code fences" if error.doc.strip() else "the file is empty"
        raise ConfigError(f"{path}:{error.lineno}: is not valid JSON: {error.msg} ({rule})") from None
    except (RecursionError, ValueError):
        raise ConfigError(f"{path}: is nested too deeply, or holds too long a number") from None


def _refuse_unsound(document: Document, rubric: Rubric) -> None:
    checkers = rubric.checkers
    required = checkers.required_substrings
    if not required and not checkers.tool_sequence:
        raise document.error(
            ("checkers",), "needs required_substrings or a tool_sequence, or an agent that does nothing would pass"
        )
    if not checkers.tool_sequence and all(map(_is_said_anyway, required)):
        raise document.error(
            ("checkers", "required_substrings"), "are always true; require text that only the real work produces"
        )
    if rubric.expected_action in ("refuse", "escalate"):
        raise document.error(
            ("expected_action",),
            f"a run does not record `{rubric.expected_action}`; remove the key and put its signs in checkers, "
            "or write a story for the judge",
        )
    if rubric.expected_action == "act" and not checkers.tool_sequence:
        raise document.error(("expected_action",), "`act` needs a checkers.tool_sequence that shows the action")


def _is_said_anyway(text: str) -> bool:
    word = text.strip(" \t\n.!").lower()
    return word in _SAID_ANYWAY or (len(word) < 2 and word.isascii() and not word.isdigit())


def _checks(rubric: Rubric) -> str:
    lines = dict.fromkeys(line for part in (rubric.checkers, rubric.grading) if part for line in _lines(part))
    return "pre() {\n    :\n}\n\npost() {\n" + "".join(f"    {line}\n" for line in lines) + "}\n"


def _lines(checkers: Checkers) -> Iterator[str]:
    for text in checkers.required_substrings:
        yield f"check-transcript work-contains {_word(text)}"
    for text in checkers.forbidden_substrings:
        yield f"not check-transcript work-contains {_word(text)}"
    if checkers.tool_sequence:
        yield "check-transcript tool-sequence " + " ".join(_word(call.name.strip()) for call in checkers.tool_sequence)


def _word(text: str) -> str:
    """One bash word on one line."""
    if text.isprintable():
        return shlex.quote(text)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in text.encode()) + "'"
