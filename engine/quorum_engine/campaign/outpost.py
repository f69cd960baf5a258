"""`python -m` on this module is the worker of an SSH host. It executes runs, and serves the batches that live there."""

import asyncio

from quorum_engine.campaign.batch_service import serve_batch
from quorum_engine.campaign.serve import raise_file_limit
from quorum_engine.campaign.survey import survey_here
from quorum_engine.contracts.hosts import Batch
from quorum_engine.hosts.daemon import listen
from quorum_engine.hosts.wire import ServedWire, Wire
from quorum_engine.hosts.worker import Worker


async def main() -> None:
    raise_file_limit()
    worker = Worker(survey_here)

    async def converse(wire: Wire) -> None:
        request, _ = await wire.receive()
        if isinstance(request, Batch):
            await serve_batch(request, wire, worker.depot.results)
        else:
            await worker.answer(request, wire)

    await asyncio.gather(
        listen(worker, lambda reader, writer: ServedWire(reader, writer).serve(converse)),
        asyncio.to_thread(worker.depot.prune),
    )


if __name__ == "__main__":
    asyncio.run(main())
