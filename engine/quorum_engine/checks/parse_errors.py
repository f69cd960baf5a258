"""What `bash -n` would say of many texts, from one bash."""

import re
from collections.abc import Collection
from pathlib import Path

from quorum_engine.sandbox import spawn

# `set -n` makes bash parse the rest and run none of it. Each text gets a fork, but no new bash.
_PARSE_ALL = r"""shopt -s extglob
IFS= read -r -d '' all
while IFS= read -r -d $'\1' text; do (eval "set -n"$'\n'"$text") 2>&1 </dev/null; printf '\1%s\1' "$?"; done <<<"$all"
"""
_WRONG_AT_LINE_ONE = ")"
"""Versions of bash number the lines of an eval differently, so this text shows where they start."""


async def parse_errors(texts: Collection[str], search_path: str) -> dict[str, tuple[int, str]]:
    """The line and message for each text that bash cannot parse."""
    if not texts:
        return {}
    asked = [_WRONG_AT_LINE_ONE, *texts]
    result = await spawn.run(
        ["bash", "--norc", "-c", _PARSE_ALL],
        cwd=Path("/"),
        env={"PATH": search_path, "LC_ALL": "C"},
        timeout=120,
        stdin="".join(re.sub("[\0\1]", "?", text) + "\1" for text in asked).encode(),
        limit=64 << 20,
    )
    fields = result.stdout.decode(errors="replace").split("\1")
    answers = zip(asked, fields[::2], fields[1::2], strict=False)
    errors = {text: _first_error(said) for text, said, status in answers if status != "0"}
    return {text: (max(line - errors[_WRONG_AT_LINE_ONE][0], 0) + 1, why) for text, (line, why) in errors.items()}


def _first_error(said: str) -> tuple[int, str]:
    found = re.search(r"line (\d+): (?!warning)(.*)", said)
    return (int(found[1]), found[2]) if found else (0, "bash cannot parse it")
