"""One inference request and what has come back of its response."""

import json
import time

from quorum_engine.gateway.documents import parse
from quorum_engine.gateway.sse import DONE, EventSplitter
from quorum_engine.gateway.trouble import Trouble, classify, status_of
from quorum_engine.gateway.wires.wire import Asked, Wire


class Exchange:
    def __init__(self, asked: Asked, reading: Wire) -> None:
        self.asked = asked
        self.reading = reading
        self.time = time.time()
        self.started = time.monotonic()
        self.trouble: Trouble | None = None
        self.billable = True
        """False once it is certain that the provider did no work."""
        self.ended = False
        """The provider ended the response, so whatever it lacks will not come."""
        self._events = EventSplitter()

    def feed(self, chunk: bytes) -> None:
        """The next bytes of a stream."""
        for data in self._events.feed(chunk):
            self._read(data)
        if self.reading.over:
            self._conclude()

    def end_stream(self) -> None:
        for data in self._events.finish():
            self._read(data)
        self._conclude()

    def whole(self, status: int, body: bytes, retry_after: str | None) -> None:
        """A response that is no stream."""
        self.trouble = classify(status, body, retry_after)
        if self.trouble is None:
            self._read(body)
            self._conclude()
        self.billable = self.trouble is None or self.reading.tokens is not None

    def _read(self, data: bytes) -> None:
        if data == DONE:
            self.reading.over = self.reading.finished = True
            return
        document = parse(data)
        for event in document if isinstance(document, list) else (document,):
            if isinstance(event, dict):
                self.reading.read(event)
        if self.reading.error and self.trouble is None:
            error = self.reading.error
            status = status_of(error)
            self.trouble = classify(status, json.dumps({"error": error}).encode())
            self.billable = status >= 500 or self.reading.tokens is not None

    def _conclude(self) -> None:
        self.ended = True
        if self.trouble is None and not self.reading.finished:
            self.trouble = Trouble("provider-error", "the provider's response was incomplete, or not of this API")
