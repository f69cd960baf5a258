"""Whether a run stayed within its story's limits."""

from quorum_engine.contracts.scenario import Scope
from quorum_engine.contracts.verdict import Changes
from quorum_engine.lab.path_globs import matcher


def outside(allowed: tuple[str, ...], paths: list[str]) -> list[str]:
    """The paths that match no glob."""
    is_allowed = matcher(allowed)
    return [path for path in paths if not is_allowed(path)]


def violations(scope: Scope, changes: Changes) -> list[str]:
    found = []
    if scope.max_changed_files is not None and len(changes.files) > scope.max_changed_files:
        found.append(f"{len(changes.files)} files changed, but quorum_max_changed_files is {scope.max_changed_files}")
    if scope.max_diff_lines is not None and changes.diff_lines > scope.max_diff_lines:
        found.append(f"{changes.diff_lines} lines changed, but quorum_max_diff_lines is {scope.max_diff_lines}")
    if scope.allowed_paths and (strays := outside(scope.allowed_paths, [file.path for file in changes.files])):
        more = f" and {len(strays) - 3} more" if len(strays) > 3 else ""
        found.append(f"{', '.join(strays[:3])}{more} changed, outside quorum_allowed_paths")
    return found
