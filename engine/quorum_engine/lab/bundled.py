"""The lab that ships with quorum."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]


def bundled_root() -> Path:
    """`_data` in an installed package, and the repository's root in a checkout."""
    data = _PACKAGE / "_data"
    return data if data.is_dir() else _PACKAGE.parents[1]
