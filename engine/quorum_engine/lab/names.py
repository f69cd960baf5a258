"""Answers to a mistyped name."""

from collections.abc import Collection
from difflib import get_close_matches

_MOST_LISTED = 12


def nearest(name: str, known: Collection[str], cutoff: float = 0.8) -> str | None:
    """The known name that `name` is probably a slip for."""
    folded = {candidate.casefold(): candidate for candidate in known}
    close = get_close_matches(name[:100].casefold(), folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def hint(name: str, known: Collection[str]) -> str:
    """The end of a message about an unknown name."""
    if near := nearest(name, known, cutoff=0.7):
        return f"; did you mean {near}?"
    if not known:
        return ""
    more = ", ..." if len(known) > _MOST_LISTED else ""
    return f"; choose from {', '.join(list(known)[:_MOST_LISTED])}{more}"
