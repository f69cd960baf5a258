"""`gauntlet-agent/results/<id>/`: all that the QA models were told and did, what that used, and the judgement."""

import os
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import orjson

from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.tokens import Charge
from quorum_engine.contracts.verdict import Judgement
from quorum_engine.sandbox import layout
from quorum_engine.store.files import pretty, private, write_atomic
from quorum_engine.store.scrub import Scrubber

RESULTS = f"{layout.QA}/results"
RESULT = "result.json"
USAGE = "usage.jsonl"


class Minutes:
    def __init__(self, spec: RunSpec, parent: Path, scrubber: Scrubber) -> None:
        stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        self.folder = parent / RESULTS / f"{spec.scenario.name[:60]}_{stamp}_{os.urandom(2).hex()}"
        self.folder.mkdir(parents=True)
        self.scrubber = scrubber
        self._scenario = spec.scenario.name
        self._model = spec.conditions.grader.credential.model if spec.conditions.grader else None
        self._answered_by: str | None = None
        self._started = time.monotonic()
        self._events = 0
        self.event("run_start", runId=self.folder.name, scenario=self._scenario, model=self._model)

    def event(self, kind: str, **fields: object) -> None:
        self._events += 1
        head = {"eventId": self._events, "parentEventId": self._events - 1, "ts": iso(time.time()), "type": kind}
        self._append("run.jsonl", head | fields)

    def used(self, charges: Iterable[Charge]) -> None:
        for charge in charges:
            self._answered_by = charge.model
            usage = {
                "input_tokens": charge.tokens.input,
                "cache_read_input_tokens": charge.tokens.cache_read,
                "cache_creation_input_tokens": charge.tokens.cache_create,
                "output_tokens": charge.tokens.output,
            }
            line = {"type": "obol.usage", "v": "2026-06-08", "provider": charge.provider, "model": charge.model}
            self._append(USAGE, line | {"usage": usage})

    def conclude(self, judgement: Judgement) -> Judgement:
        """Writes the judgement, and returns it with the names of its model and of this folder."""
        judgement = judgement.model_copy(update={"model": self._answered_by or self._model})
        self.event("run_end", **judgement.model_dump(include={"status", "summary", "reasoning"}))
        result = {
            "schemaVersion": 5,
            "runId": self.folder.name,
            "scenario": self._scenario,
            **judgement.model_dump(exclude={"run_id"}),
            "duration_ms": round((time.monotonic() - self._started) * 1000),
            "config": {"model": self._model},
        }
        write_atomic(self.folder / RESULT, self.scrubber.clean(pretty(result)))
        write_atomic(self.folder / "result.md", self.scrubber.clean(_markdown(self._scenario, judgement).encode()))
        return judgement.model_copy(update={"run_id": self.folder.name})

    def _append(self, name: str, record: object) -> None:
        # A full disk is reported by the verdict's own write.
        with suppress(OSError, orjson.JSONEncodeError), open(self.folder / name, "ab", opener=private) as file:
            file.write(self.scrubber.clean(orjson.dumps(record, option=orjson.OPT_APPEND_NEWLINE)))


def _markdown(scenario: str, judgement: Judgement) -> str:
    """What a model wrote may quote the agent, so it goes into code blocks."""
    parts = [f"# {scenario}: {judgement.status}", _verbatim(judgement.summary)]
    for number, one in enumerate(judgement.criteria, 1):
        cited = f"Cites: {', '.join(one.citations)}" if one.citations else ""
        parts += [f"## Criterion {number}: {one.verdict}", _verbatim(f"{one.criterion}\n\n{one.evidence}\n\n{cited}")]
    if judgement.reasoning:
        parts += ["## Reasoning", _verbatim(judgement.reasoning)]
    return "\n\n".join(parts) + "\n"


def _verbatim(text: str) -> str:
    return "\n".join(f"    {''.join(filter(str.isprintable, line))}".rstrip() for line in text.strip().splitlines())
