"""Divides a story into the brief, which the QA user sees, and the criteria, which only the judge sees."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

HEADING = "## Acceptance Criteria"

_LOOSE_HEADING = re.compile(r"(#{1,6}\s*\**acceptance\s+criteria\b.*|\**acceptance\s+criteria[:*]*)", re.IGNORECASE)
_ANY_HEADING = re.compile(r"(#{1,6})\s")
_BULLET = re.compile(r"\s*(?:[-*+•]|[0-9]{1,9}[.)])\s+(?:\[[ xX]\]\s+)?")
_RULE = re.compile(r"([-*_=]\s*){3,}+")
_FENCE = re.compile(r"(`{3,}+)[^`]*|(~{3,}+).*")


@dataclass(frozen=True)
class Sections:
    brief: str
    criteria: tuple[str, ...] = ()
    criteria_text: str = ""
    """Everything after the heading."""


def divide(lines: list[str]) -> Sections:
    headings = [index for index, code in enumerate(_in_code(lines)) if not code and _is_heading(lines[index])]
    # After a code fence that was never closed, the heading still counts: the criteria must not reach the QA user.
    headings = headings or [index for index, line in enumerate(lines) if _is_heading(line)]
    if not headings:
        return Sections("\n".join(lines).strip())
    at = next((index for index in headings if lines[index].startswith(HEADING)), headings[0])
    heading = _ANY_HEADING.match(lines[at].strip())
    after = lines[at + 1 :]
    criteria = _bullets(after, len(heading[1]) if heading else 2)
    return Sections("\n".join(lines[:at]).strip(), criteria, "\n".join(after).strip())


def _is_heading(line: str) -> bool:
    return bool(_LOOSE_HEADING.fullmatch(line.strip()))


def _in_code(lines: list[str]) -> Iterator[bool]:
    """For each line, whether it belongs to a fenced block."""
    fence = ""
    for line in map(str.strip, lines):
        if fence:
            fence = "" if line.startswith(fence) and not line.strip(fence[0]) else fence
            yield True
        else:
            fence = opening[1] or opening[2] if (opening := _FENCE.fullmatch(line)) else ""
            yield bool(fence)


def _bullets(lines: list[str], level: int) -> tuple[str, ...]:
    """Each outermost bullet with all that continues it. Bullets of a later section, such as notes, are left out."""
    criteria: list[list[str]] = []
    margin: int | None = None
    wanted, after_blank = True, False
    for line, code in zip(lines, _in_code(lines), strict=True):
        text = line.strip()
        indent = len(line.expandtabs(4)) - len(line.expandtabs(4).lstrip())
        nested = margin is not None and indent > margin + 1
        if not text:
            pass
        elif not code and not nested and (heading := _ANY_HEADING.match(text)):
            wanted = wanted if len(heading[1]) > level else "criteria" in text.lower()
            margin = None
        elif not code and _RULE.fullmatch(text):
            margin = None
        elif wanted and not code and not nested and (bullet := _BULLET.match(line)):
            criteria.append([line[bullet.end() :].strip()])
            margin = indent
        elif margin is not None and (nested or not after_blank):
            criteria[-1].append(text)
        else:
            margin = None
        after_blank = not text
    return tuple(filter(None, map(" ".join, criteria)))
