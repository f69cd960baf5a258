"""A batch that exists only in memory, for tests of what the cockpit shows."""

import asyncio

from quorum_engine.campaign.client import RunFile
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.control import Reply
from quorum_engine.contracts.record import checked
from quorum_engine.sandbox import layout
from quorum_engine.trace.session_file import encode

T0 = 1_800_000_000.0


class MemoryClient:
    address = "batch-1"

    def __init__(self, scenarios, arms, *, read_only=None, **opened):
        scenarios = [j.ScenarioInfo(name=each) if isinstance(each, str) else each for each in scenarios]
        arms = [j.ArmInfo(name=each, agent=each) if isinstance(each, str) else each for each in arms]
        self.journal = [
            checked(j.Opened(at=T0, batch_id="batch-1", scenarios=scenarios, arms=arms, **opened)),
            j.EngineChanged(at=T0, status="up"),
        ]
        self.read_only = read_only
        self.now = T0
        self.sent = []
        self.refusal = None
        self.verdicts = {}
        self.contents = {}
        self.bytes_read = 0
        self.closed = False
        self._modified = {}
        self._news = asyncio.Event()

    def emit(self, *events):
        self.journal += map(checked, events)
        self._announce()

    def start(self, scenario, arm, slot=0, *, ago=0, phase="agent", host="local"):
        run_id = f"run-{len(self.journal)}"
        started = j.Started(at=self.now - ago, ticket=(scenario, arm, slot), run_id=run_id, host=host)
        self.emit(started, j.Entered(at=self.now, run_id=run_id, phase=phase))
        return run_id

    def finish(self, run_id, final, reason="", **outcome):
        self.emit(j.Finished(at=self.now, run_id=run_id, outcome=j.Outcome(final=final, reason=reason, **outcome)))
        return run_id

    def write(self, run_id, path, data, *, append=False):
        self.contents[run_id, path] = (self.contents.get((run_id, path), b"") if append else b"") + data
        self._modified[run_id, path] = self.now
        self._announce()

    def log(self, run_id, *events):
        self.write(run_id, layout.SESSION, b"".join(map(encode, events)), append=True)

    def _announce(self):
        self._news.set()
        self._news = asyncio.Event()

    async def events(self):
        seen = 0
        while True:
            news, fresh, seen = self._news, self.journal[seen:], len(self.journal)
            if fresh:
                yield fresh
            await news.wait()

    async def changes(self, run_id):
        while True:
            news = self._news
            yield
            await news.wait()

    async def send(self, command):
        self.sent.append(command)
        return Reply(ok=self.refusal is None, message=self.refusal or "")

    async def stat(self, run_id, path):
        data = self.contents.get((run_id, path))
        return None if data is None else RunFile(path, len(data), self._modified[run_id, path])

    async def read(self, run_id, path, offset, size):
        await asyncio.sleep(0)
        data = self.contents.get((run_id, path), b"")[offset : offset + size]
        self.bytes_read += len(data)
        return data

    async def files(self, run_id):
        return [await self.stat(owner, path) for owner, path in self.contents if owner == run_id]

    async def verdict(self, run_id):
        return self.verdicts.get(run_id)

    async def close(self):
        self.closed = True
