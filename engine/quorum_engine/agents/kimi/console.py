"""Kimi's interactive UI."""

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import LogPlace, Record
from quorum_engine.trace.tail import FileTail
from quorum_engine.trace.trace import Trace


class KimiConsole(Console):
    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._launch = launch
        self._log = FileTail(LogPlace(seat.home, ".kimi-code/sessions", "*/*/agents/*/wire.jsonl"))
        self._started = False
        self._working: set[str] = set()
        self._questions: dict[str, str] = {}

    def launch(self) -> Launch:
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        self._started = self._started or (terminal.accepts_paste and "context:" in terminal.text)
        for file, record in self._log.poll(False):
            if isinstance(record, dict):
                self._follow(file, record)
        if self._questions:
            return "asking"
        return "working" if self._working else "idle" if self._started else "starting"

    def _follow(self, file: str, record: Record) -> None:
        kind = record.get("type")
        if kind == "turn.prompt":
            self._working.add(file)
        elif kind == "turn.ended":
            self._working.discard(file)
            self._questions = {id: asker for id, asker in self._questions.items() if asker != file}
        elif kind == "interaction.request":
            self._questions[str(record.get("id"))] = file
        elif kind == "interaction.resolved":
            self._questions.pop(str(record.get("id")), None)
