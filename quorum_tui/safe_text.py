"""The one place that makes untrusted text safe to display. Show the result with markup off."""

import re

_ESCAPES = re.compile(r"\x1b\[[0-9;:]*m")
# C0 but tab and newline, DEL, C1, line separators, direction overrides, lone surrogates
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def safe(text: str) -> str:
    """Colour codes are dropped, and every other control character becomes a visible replacement."""
    return _CONTROLS.sub("\ufffd", _ESCAPES.sub("", text.replace("\r\n", "\n")))


def safe_line(text: str, limit: int = 1000) -> str:
    """`text` as one safe line of at most `limit` characters."""
    line = " ".join(safe(text[: limit * 4]).split())
    return line if len(line) <= limit and len(text) <= limit * 4 else line[: limit - 1] + "…"
