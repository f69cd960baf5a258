"""Antigravity's interactive UI. A `Stop` hook tells when a turn and all its background work have ended."""

import shlex

from quorum_engine.agents import provisioning
from quorum_engine.agents.adapter import Launch
from quorum_engine.agents.consoles import SeatedConsole
from quorum_engine.agents.skills import json_in
from quorum_engine.agents.streaming import printed_records
from quorum_engine.contracts.session import MAIN, Activity, Call, Opened, Usage
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.trace import Trace

_HOOKS = ".gemini/config/hooks.json"
_STOPS = ".gemini/quorum-stops.jsonl"


class AntigravityConsole(SeatedConsole):
    _stops_seen = 0
    _prompts_ended = 0
    _ending = False

    def launch(self) -> Launch:
        command = f"{{ tr -d '\\n'; echo; }} >> {shlex.quote(str(self._seat.home / _STOPS))}; echo '{{}}'"
        hook = {"quorum": {"Stop": [{"type": "command", "command": command}]}}
        provisioning.write_json(self._seat.home, _HOOKS, json_in(self._seat.home, _HOOKS) | hook)
        return self._launch

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        prompts = len(trace.prompts)
        if not prompts:
            return "idle" if self._has_started(terminal) and terminal.text.strip() else "starting"
        if self._ending:  # seen by the previous call, so the trace holds all that came before the end
            self._prompts_ended = prompts
        stops = self._count_stops(trace)
        self._ending, self._stops_seen = stops > self._stops_seen, stops
        if prompts == self._prompts_ended:
            return "idle"
        last = next(event for event in reversed(trace.events) if type(event) is not Usage)
        return "asking" if type(last) is Call and last.name == "AskUserQuestion" else "working"

    async def interrupt(self, terminal: Terminal) -> None:
        """Not every version runs the hook for a cancelled turn."""
        await super().interrupt(terminal)
        self._ending = True

    def _count_stops(self, trace: Trace) -> int:
        main = next((e.session_id for e in trace.events if type(e) is Opened and e.thread == MAIN), None)
        stops = printed_records(read_beneath(self._seat.home, _STOPS) or b"")
        return sum(stop.get("fullyIdle") is True and stop.get("conversationId", main) == main for stop in stops)
