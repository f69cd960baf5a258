"""The globs of `quorum_allowed_paths`. They start at the workdir, `*` stays in one folder, a folder means all of it."""

import re
from collections.abc import Callable, Iterable


def matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Raises ValueError."""
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines("/" + glob.removeprefix("./").lstrip("/") for glob in globs).match_file
    except re.error as error:
        raise ValueError(f"is not a glob: {error.msg}") from None
