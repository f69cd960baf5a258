import asyncio

from quorum_engine.contracts.settings import HostSettings
from quorum_engine.hosts.tether import Tether


class RefusedAsItIsCancelled:
    """As with asyncssh on Python 3.11, whose `wait_for` prefers an outcome to a cancellation."""

    def __init__(self):
        self.called = asyncio.Event()

    async def connect(self, report):
        if self.called.is_set():
            await asyncio.Future()
        self.called.set()
        try:
            await asyncio.Future()
        except asyncio.CancelledError:
            raise ConnectionResetError from None

    async def close(self):
        pass


async def test_closing_ends_a_login_that_swallows_its_cancellation():
    transport = RefusedAsItIsCancelled()
    tether = Tether("far", transport, HostSettings(), lambda _: None)
    tether.start()
    await transport.called.wait()
    async with asyncio.timeout(10):
        await tether.close()
