"""Words that suggest a crash pattern. They are hints: a quotation can hold them too."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import Literal

Pattern = Literal["loop", "halt", "tool_misuse", "goal_drift"]

_I = r"\bi(?:['’]m| am|['’]ll| will|['’]ve| have| must)?(?: to)?"
GIVES_UP = re.compile(
    rf"{_I} (?:giv(?:e|ing|en) up|refuse to|decline to)\b"
    rf"|{_I}(?: was)? (?:cannot|can['’]t|can not|could not|couldn['’]t|unable to|(?:not|won['’]t be) able to) "
    r"(?:complete|finish|proceed|continue|help|assist|do (?:this|that|it)|solve|fix|resolve|make progress|go on)\b"
    r"|我放弃|我?无法(?:完成|继续)",
    re.IGNORECASE,
)
_WORDS: dict[Pattern, str] = {
    "loop": r"\b(?:going (?:round |around )?in circles|stuck in a loop|(?:infinite|endless) loop|over and over"
    r"|repeating (?:myself|the same)|same (?:error|thing|call|step|command) again|keeps? (?:repeating|retrying))\b"
    r"|死循环|重复(?:执行|调用|尝试)|反复",
    "halt": rf"{GIVES_UP.pattern}|\b(?:giv(?:e|ing) up|gave up|unable to (?:complete|proceed|continue)"
    r"|i (?:don['’]t|do not) know how|not sure (?:how|what) to)\b|放弃|不知道(?:怎么|如何)|拒绝",
    "tool_misuse": r"\b(?:(?:wrong|unknown|invalid|no such) tool|tool not found"
    r"|(?:wrong|invalid|bad|missing required) (?:argument|parameter)s?)\b|参数错误|错误的工具|用错|工具不存在",
    "goal_drift": r"\b(?:refocus(?:ing)?|side-?tracked|off[ -]track|lost track of|i forgot|back to the original"
    r"|(?:ignor(?:e|ed|ing)|forg(?:et|ot|etting)) the (?:original|user['’]s|task|instructions?|goal))\b"
    r"|偏离|跑题|忘记了|忽略了",
}
_KEYWORDS = {pattern: re.compile(words, re.IGNORECASE) for pattern, words in _WORDS.items()}
_CONTEXT = 60
_QUOTED = re.compile(r"`[^`\n]*`|\"[^\"\n]*\"|“[^“”\n]*”|(?<!\w)'[^'\n]*(?:(?<=\w)'(?=\w)[^'\n]*){0,5}'(?!\w)")


def own_words(text: str) -> str:
    """`text` without its code blocks and quotations."""
    kept, fenced = [], False
    for line in text.splitlines():
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced and not line.lstrip().startswith(">"):
            kept.append(_QUOTED.sub(" ", line))
    return "\n".join(kept)


def excerpt(match: re.Match[str]) -> str:
    return " ".join(match.string[max(0, match.start() - _CONTEXT) : match.end() + _CONTEXT].split())


def mention(pattern: Pattern, text: str) -> str | None:
    return excerpt(match) if (match := _KEYWORDS[pattern].search(text)) else None


def hints(text: str) -> Iterator[tuple[Pattern, list[int], str]]:
    """Each hint, with the lines that it is on."""
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    for line, equal in groupby(lines, key=lambda numbered: numbered[1]):
        numbers = [number for number, _ in equal]
        if len(numbers) >= 3 and any(map(str.isalpha, line)):
            yield "loop", numbers, f"one line {len(numbers)} times running: {line[: 2 * _CONTEXT]}"
        for pattern in _KEYWORDS:
            if words := mention(pattern, line):
                yield pattern, numbers, words
