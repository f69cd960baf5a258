"""Reconciles what a Codex thread asked for with what it did.

A request is one tool call of the model's, or one script that makes several. An *item* proves that a command or patch
ran, but is logged only when it ends: late for a slow command, and never for a killed one, for a patch that does not
apply, or in an older log. So a call that is certain to start is taken from the request, and any other from its item.
"""

import os
import re
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from quorum_engine.agents.canonical import text_of
from quorum_engine.agents.codex import javascript
from quorum_engine.agents.codex.tools import canonical_calls, item_calls
from quorum_engine.contracts.session import Call, Result, SessionEvent
from quorum_engine.trace.records import parse_record

_ITEMISED = frozenset({"Bash", "Write", "Edit", "Agent"})
_EXIT_CODE = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)$", re.MULTILINE)
_CELL = re.compile(r"Script running with cell ID (\S+)")
_PATCH_REFUSED = "apply_patch verification failed"


@dataclass(eq=False)
class _Action:
    call: Call
    literal: bool = True
    started: bool = False
    answered: bool = False


@dataclass(eq=False)
class _Request:
    origin: Call
    actions: list[_Action] = field(default_factory=list)
    is_script: bool = False
    branches: bool = False
    at_once: bool = False
    """Whether it starts its calls side by side."""


class Actions:
    def __init__(self) -> None:
        self.cwd = ""
        self.itemised = False
        """Whether this log has items."""
        self._open: dict[str, _Request] = {}
        self._running: dict[str, list[_Action]] = {}
        """Commands that outlived their request, by their text."""
        self._unproven: list[_Action] = []
        """Commands of ended scripts that may still be running. An item that nothing else claims settles one."""
        self._cells: dict[str, str] = {}
        self._waits: dict[str, str] = {}

    def direct(self, origin: Call, logged: object) -> Iterator[SessionEvent]:
        actions = [_Action(call) for call in canonical_calls(origin, origin.name, logged, self.cwd)]
        self._open[origin.id] = _Request(origin, actions)
        if origin.name == "wait":
            self._waits[origin.id] = str(actions[0].call.arguments.get("cell_id"))
        yield from _start(actions)

    def script(self, origin: Call, source: str) -> Iterator[SessionEvent]:
        script = javascript.parse(source)
        request = _Request(origin, is_script=True, branches=script.branches, at_once="Promise.all" in source)
        for index, (name, argument) in enumerate(script.calls):
            like = replace(origin, id=f"{origin.id}.{index}")
            calls = canonical_calls(like, name, _plain(argument), self.cwd)
            request.actions += (_Action(call, _is_literal(argument)) for call in calls)
        if not script.calls:
            name, key = ("exec", "script") if self.itemised else ("Bash", "command")
            request.actions.append(_Action(replace(origin, name=name, arguments={key: source}, native_name="exec")))
        self._open[origin.id] = request
        if not self.itemised or not script.calls:
            yield from _start(request.actions)
        elif not request.branches and request.actions[0].literal:
            yield from _start(request.actions[:1])

    def item(self, like: Call, item: dict[str, Any]) -> Iterator[SessionEvent]:
        text = item.get("aggregated_output") or f"{item.get('stdout') or ''}{item.get('stderr') or ''}"
        failed = item.get("status") not in (None, "completed")
        for call in item_calls(like, item):
            action = yield from self._claim(call, item["id"])
            if action is not None:
                action.answered = True
                yield Result(like.thread, like.time, action.call.id, text, failed, item.get("exit_code"))

    def output(self, like: Call, logged: object) -> Iterator[SessionEvent]:
        text = text_of(logged.get("content") if isinstance(logged, dict) else logged)
        header = text.partition("Output:\n")[0]
        request = self._open.get(like.id)
        if request is None:
            return
        if request.is_script and (cell := _CELL.match(header)):
            self._cells[cell[1]] = like.id
            return
        yield from self._close(like, like.id, header, text)
        waited_for = self._waits.pop(like.id, "")
        if waited_for in self._cells and not _CELL.match(header):
            yield from self._close(like, self._cells.pop(waited_for), header, text)

    def finish(self) -> Iterator[SessionEvent]:
        """What was under way when the log ended."""
        yield from _start(self._unproven)
        for request in self._open.values():
            yield from _start(_under_way(request))

    def _claim(self, call: Call, item_id: str) -> Generator[SessionEvent, None, _Action | None]:
        direct = self._open.get(item_id)
        if direct is None and (running := self._running.get(_identity(call))):
            return running.pop(0)
        requests = [direct] if direct else [request for request in self._open.values() if request.is_script]
        for request in requests:
            waiting = [action for action in request.actions if not action.answered]
            if action := _match(waiting, call):
                earlier = [] if request.branches else waiting[: waiting.index(action)]
                yield from _start([other for other in earlier if other.literal])
                if not action.literal and not action.started:
                    action.call = replace(call, response=request.origin.response)
                yield from _start([action])
                return action
        if direct:
            if call.native_name != "apply_patch" or direct.actions[0].call.name != "Bash":
                return None
            call = replace(call, id=f"{call.id}.file")  # Codex found a patch in what looked like a command
        if late := _match(self._unproven, call):
            self._unproven.remove(late)
        yield replace(call, response=requests[-1].origin.response) if requests else call
        return _Action(call)

    def _close(self, like: Call, request_id: str, header: str, text: str) -> Iterator[SessionEvent]:
        request = self._open.pop(request_id)
        ended = request.is_script and not header.startswith(("Script failed", "Script terminated", "aborted"))
        if request.is_script:
            yield from _start(_reached(request, ended, text))
        if ended and '"session_id":' in text:
            self._unproven += (a for a in request.actions if a.call.name == "Bash" and not (a.started or a.answered))
        may_run_on = self.itemised and (not header.startswith("Script failed")) and _runs_on(request, header)
        for action in request.actions:
            if not action.started or action.answered:
                continue
            if may_run_on and action.call.name == "Bash":
                self._running.setdefault(_identity(action.call), []).append(action)
            else:
                yield _result(like, action.call, header, text, failed=request.is_script and not ended)


def _start(actions: list[_Action]) -> Iterator[Call]:
    for action in actions:
        if not action.started:
            action.started = True
            yield action.call


def _runs_on(request: _Request, header: str) -> bool:
    return request.is_script or "Process running" in header or "aborted" in header


def _reached(request: _Request, ended: bool, text: str) -> list[_Action]:
    """The calls of a closed script that started, although no item says so."""
    unlogged = [action for action in request.actions if action.call.name not in _ITEMISED]
    if _PATCH_REFUSED in text:
        patches = [a for a in request.actions if a.call.native_name == "apply_patch" and not a.answered]
        refused = [a for a in patches if a.call.id.partition("#")[0] == patches[0].call.id.partition("#")[0]]
        return [*unlogged, *refused]
    if text.startswith("Script failed") or (ended and request.branches):
        return unlogged
    return [a for a in (request.actions if ended else _under_way(request)) if a.literal or a in unlogged]


def _under_way(request: _Request) -> list[_Action]:
    waiting = [action for action in request.actions if not action.answered]
    return waiting if request.at_once else waiting[:1]


def _match(waiting: list[_Action], call: Call) -> _Action | None:
    identity = _identity(call)
    same = (action for action in waiting if action.literal and _identity(action.call) == identity)
    computed = (action for action in waiting if not action.literal and action.call.native_name == call.native_name)
    return next(same, None) or next(computed, None)


def _identity(call: Call) -> str:
    if call.native_name == "apply_patch":
        return f"patch {os.path.basename(call.arguments.get('file_path', ''))}"
    return f"{call.name} {call.arguments.get('command', '')}"


def _is_literal(argument: Any) -> bool:
    return not isinstance(argument.get("cmd") if isinstance(argument, dict) else argument, javascript.Computed)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _plain(member) for key, member in value.items()}
    if isinstance(value, list):
        return [_plain(member) for member in value]
    return str(value) if isinstance(value, str) else value


def _result(like: Call, call: Call, header: str, text: str, failed: bool) -> Result:
    code = int(found[1]) if (found := _EXIT_CODE.search(header)) else None
    wrapped = parse_record(text) if text.startswith('{"output"') else None
    if wrapped and "metadata" in wrapped:
        text, code = wrapped["output"], wrapped["metadata"].get("exit_code")
    return Result(like.thread, like.time, call.id, text, failed or bool(code) or text.startswith(_PATCH_REFUSED), code)
