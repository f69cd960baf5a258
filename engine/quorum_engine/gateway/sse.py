"""Server-sent events."""

import orjson

from quorum_engine.gateway.documents import Json

DONE = b"[DONE]"


class EventSplitter:
    """Gives the data of each event, however the bytes were cut."""

    def __init__(self) -> None:
        self._line = bytearray()
        self._data: list[bytes] = []
        self._after_cr = False

    def feed(self, chunk: bytes) -> list[bytes]:
        if not chunk:
            return []
        rest = chunk.removeprefix(b"\n") if self._after_cr else chunk
        self._after_cr = chunk.endswith(b"\r")
        events = []
        for piece in rest.splitlines(keepends=True):
            self._line += piece
            if not piece.endswith((b"\n", b"\r")):
                break
            line = bytes(self._line).rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf")
            self._line.clear()
            if line.startswith(b"data:"):
                self._data.append(line[5:].removeprefix(b" "))
            elif not line and self._data:
                events.append(b"\n".join(self._data))
                self._data.clear()
        return events

    def finish(self) -> list[bytes]:
        """A last event that no blank line followed."""
        return self.feed(b"\r\r")


def frame(event: Json | bytes) -> bytes:
    """An event with a `type` is named after it."""
    if isinstance(event, bytes):
        return b"data: %s\n\n" % event
    name = b"event: %s\n" % event["type"].encode() if "type" in event else b""
    return name + frame(orjson.dumps(event))
