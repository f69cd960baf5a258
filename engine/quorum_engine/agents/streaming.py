"""The base of adapters whose CLI prints JSON lines, and chooses its session's id itself."""

from typing import ClassVar

from quorum_engine.agents.adapter import Adapter
from quorum_engine.sandbox.spawn import Completed, Sink
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import parse_record


class StreamingAdapter(Adapter):
    session_key: ClassVar[str]
    """The key under which a line of stdout gives the session's id."""
    session: str | None = None
    """Known once a turn has run. Resuming the newest session instead could pick one that the agent started."""

    async def take_turn(self, prompt: str, turn: int, on_output: Sink) -> Completed:
        result = await super().take_turn(prompt, turn, on_output)
        ids = (record.get(self.session_key) for record in printed_records(result.stdout))
        self.session = self.session or next((id for id in ids if isinstance(id, str)), None)
        return result


def printed_records(output: bytes) -> list[Record]:
    return [record for line in output.splitlines() if line.startswith(b"{") and (record := parse_record(line))]
