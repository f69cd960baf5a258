"""Whose thread a Codex log holds, and which of its rows are only a copy of the parent's history."""

from collections.abc import Mapping

import orjson

from quorum_engine.contracts.session import MAIN
from quorum_engine.trace.dialect import Record


class History:
    def __init__(self, header: Record) -> None:
        source = header.get("source")
        spawn = source.get("subagent") if isinstance(source, dict) else None
        spawner = header.get("parent_thread_id") or (
            spawn.get("thread_spawn", {}).get("parent_thread_id") if isinstance(spawn, dict) else None
        )
        self.id: str = header.get("id") or ""
        self.thread: str = self.id if spawner or spawn else MAIN
        self._own_from: int | None = header.get("subagent_history_start_ordinal")
        self._marks_copies = self._own_from is not None or header.get("history_mode") == "paginated"
        self.parent: str | None = None if self._marks_copies else header.get("forked_from_id") or spawner
        """The thread to compare rows with, while the copy may last and the log does not say where it ends."""
        self._rows: set[int] = set()

    def is_copy(self, record: Record, others: Mapping[str, "History"]) -> bool:
        if self._marks_copies:
            return self._own_from is not None and int(record.get("ordinal", self._own_from)) < self._own_from
        payload = record.get("payload") or {}
        landmark = payload.get("call_id") or (payload.get("info") or {}).get("total_token_usage")
        row = hash(orjson.dumps([payload.get("type"), landmark or payload], option=orjson.OPT_SORT_KEYS))
        self._rows.add(row)
        parent = others.get(self.parent or "")
        if parent and parent is not self and row in parent._rows:
            return True
        if landmark:
            self.parent = None
        return False
