"""Kimi reports a retry only on the stdout of a headless turn. This puts those reports among its logs."""

import time
from collections import deque
from contextlib import suppress
from pathlib import Path

import orjson

from quorum_engine.sandbox.beneath import replace_beneath
from quorum_engine.trace.records import parse_record

_FILE = ".kimi-code/sessions/retries.wire.jsonl"
_START = b'{"role":"meta","type":"turn.step.retrying"'
_LONGEST_LINE = 64 << 10


class RetryWatcher:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._line = b""
        self._reports: deque[bytes] = deque(maxlen=100)

    def __call__(self, data: bytes) -> None:
        *lines, rest = (self._line + data).split(b"\n")
        self._line = rest[:_LONGEST_LINE]
        for line in lines:
            if line.startswith(_START) and (report := parse_record(line)):
                self._reports.append(orjson.dumps({**report, "time": time.time()}) + b"\n")
                with suppress(OSError):
                    replace_beneath(self._home, _FILE, b"".join(self._reports))
