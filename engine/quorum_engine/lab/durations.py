"""Time limits as people write them."""

import re

_UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"([0-9]{1,9}(?:\.[0-9]{1,2})?) ?(ms|s|m|h|)", re.IGNORECASE | re.ASCII)


def seconds(text: str) -> float:
    """A bare number is seconds. Raises ValueError."""
    match = _DURATION.fullmatch(text.strip())
    if match is None or not float(match[1]):
        raise ValueError(f"{text[:40]!r} is not a duration above zero, such as 90s, 10m or 2h")
    return float(match[1]) * _UNITS[match[2].lower()]
