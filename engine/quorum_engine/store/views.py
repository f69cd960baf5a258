"""Plain documents computed from a batch's journal, and kept beside it so that reading a large batch costs little."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from quorum_engine.store.files import write_atomic
from quorum_engine.store.targets import JOURNAL

VIEWS = "views"
VIEWS_VERSION = 1


def write_view(batch_dir: Path, name: str, journal_bytes: int, view: Mapping[str, object]) -> None:
    (batch_dir / VIEWS).mkdir(mode=0o700, exist_ok=True)
    stamp = orjson.dumps([VIEWS_VERSION, journal_bytes])
    write_atomic(batch_dir / VIEWS / f"{name}.jsonl", b"%b\n%b\n" % (stamp, orjson.dumps(view)))


def read_view(batch_dir: Path, name: str) -> Any:
    """None unless it was made from the whole journal."""
    try:
        with open(batch_dir / VIEWS / f"{name}.jsonl", "rb") as file:
            is_fresh = orjson.loads(file.readline()) == [VIEWS_VERSION, (batch_dir / JOURNAL).stat().st_size]
            return orjson.loads(file.read()) if is_fresh else None
    except (OSError, ValueError):
        return None
