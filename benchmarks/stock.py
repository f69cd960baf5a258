"""Large inputs, made from the files of a few real runs."""

import asyncio
import json
import os
import random
from pathlib import Path

from msgspec.structs import replace

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.serve import serve
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.clock import epoch, iso
from quorum_engine.contracts.suite import Suite
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.lab.lab import Lab
from quorum_engine.operations.author import new_scenarios
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty
from quorum_engine.store.journal_file import JournalReader, JournalWriter
from quorum_engine.store.runs import allocate
from tests.support.campaigns import WORKS, StubLab, calls, says

ARMS = tuple(f"arm-{number}" for number in range(5))
REPEAT = 10
POST = (
    *("file-exists a.txt", "file-contains a.txt done", "not file-exists b.txt", "command-succeeds 'test -e a.txt'"),
    *("check-transcript tool-called Edit", "check-transcript tool-before Read Edit"),
)
LOGS = "; ".join([*(calls(tool, response=tool, input_tokens=100) for tool in ("Read", "Edit", "Bash")), says()])


def example_lab(root: Path, scenarios: int) -> Path:
    """No two scripts are alike, so that nothing is checked once for many."""
    for number in range(0, scenarios, 500):
        for folder in new_scenarios(root / "scenarios", f"example{number}", "story", min(500, scenarios - number)):
            for script in (folder / "setup.sh", folder / "checks.sh"):
                script.write_text(f"{script.read_text()}# {folder.name}\n")
    return root


def exchange(number: int, result_bytes: int) -> bytes:
    """The three rows that Claude Code logs for one response with a tool call."""

    def row(kind, part, message):
        return {
            "parentUuid": f"{number:032}-{part - 1}",
            "isSidechain": False,
            "type": kind,
            "message": message,
            "uuid": f"{number:032}-{part}",
            "timestamp": "2026-01-01T00:00:00.000Z",
            "cwd": "/work",
            "sessionId": "0" * 36,
            "version": "2.1.0",
        }

    usage = {"input_tokens": 9, "cache_creation_input_tokens": 8, "cache_read_input_tokens": 7, "output_tokens": 6}
    answer = {"id": f"msg_{number}", "role": "assistant", "model": "claude-opus-4-8", "usage": usage}
    use = {"type": "tool_use", "id": f"toolu_{number}", "name": "Bash", "input": {"command": "pytest -q"}}
    result = {"type": "tool_result", "tool_use_id": use["id"], "content": "one line of output\n" * (result_bytes // 19)}
    rows = [
        row("assistant", 1, {**answer, "content": [{"type": "text", "text": "Running the tests."}]}),
        row("assistant", 2, {**answer, "content": [use]}),
        row("user", 3, {"role": "user", "content": [result]}),
    ]
    return "".join(json.dumps(each, separators=(",", ":")) + "\n" for each in rows).encode()


class Stock:
    """A lab that has had one real pass and one real failure, from which its large batches are copied."""

    def __init__(self, folder: Path) -> None:
        folder.mkdir(exist_ok=True)
        self.stubs = stubs = StubLab(folder)
        self.root = stubs.root
        stubs.scenario(post="\n".join(POST))
        for name in ARMS:
            stubs.agent(f"{WORKS}; {LOGS}", name, logged=True)
        stubs.agent(LOGS, "idle", logged=True)
        stubs.run_all(agents=f"{ARMS[0]},idle")
        events = JournalReader(stubs.batch).read()
        self._real = {
            run.outcome.final: (
                stubs.results / run.id,
                [one for one in events if getattr(one, "run_id", None) == run.id],
            )
            for run in stubs.state.runs.values()
        }
        self._dice = random.Random(1)

    def batch(self, runs: int) -> Path:
        """Planned as any batch is, and closed by a real engine. Each run has its own tokens, dollars and times."""
        names = tuple(f"scenario-{number:04}" for number in range(max(1, runs // REPEAT // len(ARMS))))
        for name in names:
            self.stubs.scenario(name, "\n".join(POST))
        suite = Suite(scenarios=names, coding_agents=ARMS, repeat=min(REPEAT, runs // len(ARMS)))
        draft = asyncio.run(draft_batch(Lab(self.root), suite, self.stubs.results, sandbox="none"))
        batch_dir = asyncio.run(create_batch(draft))
        tickets = tuple(slot.ticket for slot in load_state(batch_dir).slots())
        journal = JournalWriter(batch_dir, JournalReader(batch_dir).backlog)
        journal.append(j.Queued(tickets=tickets))
        for ticket in tickets:
            for event in self._run(ticket, batch_dir.name):
                journal.append(event)
        journal.close()
        asyncio.run(serve(batch_dir))
        return batch_dir

    def _run(self, ticket: j.Ticket, batch_id: str) -> list[j.Event]:
        real, events = self._real["pass" if self._dice.random() < 0.5 + ARMS.index(ticket.arm) / 10 else "fail"]
        run_dir = allocate(self.stubs.results, f"{ticket.scenario}-{ticket.arm}-none-linux")
        for name in (layout.SESSION, layout.TRAJECTORY, layout.DIFF, layout.CHECK_OUTPUT):
            if (real / name).is_file():
                os.link(real / name, run_dir / name)
        document = json.loads((real / layout.VERDICT).read_bytes())
        document |= {"scenario": ticket.scenario, "coding_agent": ticket.arm, "arm": ticket.arm, "batch": batch_id}
        self._vary(document)
        (run_dir / layout.VERDICT).write_bytes(pretty(document))
        own = {"run_id": run_dir.name, "ticket": ticket, "outcome": outcome_of(Verdict.model_validate(document))}
        return [replace(event, **{key: own[key] for key in own if hasattr(event, key)}) for event in events]

    def _vary(self, verdict: dict) -> None:
        side, seconds = verdict["economics"]["coding_agent"], self._dice.uniform(60, 900)
        tokens = {name: self._dice.randint(1000, 900_000) for name in ("input", "output", "cache_create", "cache_read")}
        side |= {"tokens": tokens | {"total": sum(tokens.values())}, "est_cost_usd": self._dice.uniform(0.1, 9)}
        side["duration_ms"] = round(seconds * 1000)
        verdict |= {"agent_seconds": seconds, "finished_at": iso(epoch(verdict["started_at"]) + seconds + 2)}
