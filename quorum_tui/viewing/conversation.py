"""session.jsonl as a conversation: results joined to their calls, and subagents under the calls that started them."""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator
from functools import partial

import orjson

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import Run
from quorum_engine.contracts.session import MAIN, Call, Notice, Prompt, Result, Said, SessionEvent, Spawned
from quorum_engine.sandbox import layout
from quorum_engine.trace.session_file import decode
from quorum_tui.viewing.document import Block, FileDocument
from quorum_tui.viewing.plain import size
from quorum_tui.viewing.steps import Shown, Step
from quorum_tui.viewing.window import Record, RemoteFile
from quorum_tui.viewing.wording import stopwatch

_DEEPEST = 8
Placed = tuple[int, SessionEvent]


def session_file(client: BatchClient, run_id: str) -> RemoteFile:
    return RemoteFile(client, run_id, layout.SESSION, chunk=512 << 10, head=512 << 10)


class Conversation(FileDocument):
    def __init__(self, client: BatchClient, run: Run) -> None:
        super().__init__(session_file(client, run.id), self._blocks, "Nothing is logged.")
        self.has_cursor = True
        self._run = run
        self._decoded: dict[int, SessionEvent | None] = {}

    def spelled(self, text: str) -> str:
        return orjson.dumps(text).decode()[1:-1]

    def _blocks(self, records: list[Record]) -> list[Block]:
        known = self._decoded
        self._decoded = {each.start: known.get(each.start) or _decode(each) for each in records if each.closed}
        events = [(start, event) for start, event in self._decoded.items() if event]
        return [_block(self._run, step, depth) for step, depth in nested(events)]


async def events_of(client: BatchClient, run_id: str) -> AsyncIterator[Placed]:
    async for records in session_file(client, run_id).scan():
        for record in records:
            if event := _decode(record):
                yield record.start, event


async def cited_steps(client: BatchClient, run_id: str, citations: Iterable[str]) -> dict[str, Step]:
    wanted = {citation for citation in citations if not citation.startswith("file:")}
    found: dict[str, Step] = {}
    seen: Counter[str] = Counter()
    async for key, event in events_of(client, run_id):
        if len(found) == len(wanted):
            break
        if isinstance(event, Call):
            name = f"call:{event.id}"
        elif isinstance(event, Said | Prompt) and event.thread == MAIN:
            kind = "say" if isinstance(event, Said) else "prompt"
            seen[kind] += 1
            name = f"{kind}:{seen[kind]}"
        else:
            continue
        if name in wanted:
            found.setdefault(name, Step(key, event))
    return found


def nested(events: Iterable[Placed]) -> Iterator[tuple[Step, int]]:
    """Each step with its depth. A subagent that no call is known to have started stays where it was logged."""
    steps, origins = _steps(events)
    parents = {thread: call for thread, call in origins.items() if _is_rooted(thread, origins)}
    children: defaultdict[int | None, list[Step]] = defaultdict(list)
    for step in steps:
        parent = parents.get(step.event.thread)
        children[parent.key if parent else None].append(step)

    def walk(step: Step, depth: int) -> Iterator[tuple[Step, int]]:
        yield step, depth
        for child in children.get(step.key, ()):
            yield from walk(child, depth + 1)

    for step in children[None]:
        yield from walk(step, int(step.event.thread != MAIN))


def _steps(events: Iterable[Placed]) -> tuple[list[Step], dict[str, Step]]:
    """The steps in the order logged, and the call that started each subagent."""
    steps: list[Step] = []
    calls: defaultdict[str, dict[str, Step]] = defaultdict(dict)
    spawns: list[Spawned] = []
    for key, event in events:
        if isinstance(event, Spawned):
            spawns.append(event)
        elif isinstance(event, Result) and (call := calls[event.call_id].get(event.thread)):
            call.result, call.result_key = event, key
        elif isinstance(event, Shown):
            steps.append(Step(key, event))
            if isinstance(event, Call):
                calls[event.id][event.thread] = steps[-1]
    origins = {
        spawn.thread: call
        for spawn in spawns
        for thread, call in reversed(calls[spawn.call_id].items())
        if spawn.thread not in (thread, MAIN)
    }
    return steps, origins


def _is_rooted(thread: str, origins: dict[str, Step]) -> bool:
    for _ in range(_DEEPEST):
        if thread not in origins:
            return True
        thread = origins[thread].event.thread
    return False


def _decode(record: Record) -> SessionEvent | None:
    if record.left_out:
        return Notice(MAIN, None, f"A record of {size(record.end - record.start)} is clipped from this view.")
    return decode(record.head)


def _block(run: Run, step: Step, depth: int) -> Block:
    time = step.event.time
    since = stopwatch(time - run.started) if time is not None and time >= run.started - 1 else ""
    lead = [(f"{since:>5} ", "dim"), ("│ " * depth, "tool")]
    live = run.outcome is None and step.result is None
    return Block(
        step.key, partial(step.lines, lead, live=live), (step.result_key, depth, live), joined_key=step.result_key
    )
