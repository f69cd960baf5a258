"""Serves a client's dashboard in this process."""

import asyncio
from contextlib import asynccontextmanager

from yarl import URL

from quorum_tui.web.dashboard import Dashboard
from tests.support.tools import until


@asynccontextmanager
async def serving(client):
    urls = []
    async with asyncio.TaskGroup() as group:
        task = group.create_task(Dashboard(client).serve(0, urls.append))
        yield URL((await until(lambda: urls))[0])
        task.cancel()
