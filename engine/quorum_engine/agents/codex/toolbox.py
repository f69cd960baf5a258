"""Codex's tools for the scripted model. Which of them a request offers depends on the model."""

import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import orjson

from quorum_engine.agents.canonical import as_patch
from quorum_engine.agents.plain_toolbox import bare_skill
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer
from quorum_engine.trace.records import parse_record

_LONGEST_WAIT_MS = 30_000
_SHORTEST_WAIT_MS = 10_000
_MAX_POLLS = 200
_STILL_RUNNING = re.compile(r'^Process running with session ID (\d+)$|^\{[^{]*?"session_id":(\d+),"orig', re.MULTILINE)


class CodexToolbox:
    def __init__(self, skills: Path) -> None:
        self._skills = skills

    def calls(self, step: Step, offer: Offer) -> tuple[NativeCall, ...]:
        match step.tool:
            case "Bash":
                return _shell(step.args["command"], offer)
            case "Read":
                return _shell(f"cat {shlex.quote(str(offer.cwd / step.args['file_path']))}", offer)
            case "Skill":
                return _shell(f"cat {shlex.quote(str(self._skills / bare_skill(step) / 'SKILL.md'))}", offer)
            case "Write" | "Edit":
                return _patch(as_patch(step, offer), offer)
            case "Agent":
                return _subagent(step, offer)
            case _:
                return _question(step, offer)

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        return None

    def side_reply(self, body: Mapping[str, Any]) -> str | None:
        schema = ((body.get("text") or {}).get("format") or {}).get("schema") or {}
        return '{"title": "Rehearsal"}' if "title" in schema.get("properties", ()) else None


def _offers(offer: Offer, name: str) -> bool:
    return name in offer.tools or f"functions.{name}" in offer.tools


def _tool(name: str, argument: dict[str, Any] | str, offer: Offer) -> NativeCall:
    if _offers(offer, name):
        return NativeCall(name, argument)
    pragma = f'// @exec: {{"yield_time_ms": {2 * _LONGEST_WAIT_MS}}}'
    return NativeCall("exec", f"{pragma}\ntext(await tools.{name}({orjson.dumps(argument).decode()}));")


def _shell(command: str, offer: Offer) -> tuple[NativeCall, ...]:
    """Codex hands back a slow command unfinished, so the step goes on polling it."""
    if _offers(offer, "shell_command"):
        return (NativeCall("shell_command", {"command": command}),)
    if _offers(offer, "shell"):
        return (NativeCall("shell", {"command": ["bash", "-c", command]}),)
    start = _tool("exec_command", {"cmd": command, "yield_time_ms": _LONGEST_WAIT_MS}, offer)
    running = _STILL_RUNNING.search(offer.last_result[:300])
    if running is None:
        return (start,)
    poll = _tool("write_stdin", {"session_id": int(running[1] or running[2]), "yield_time_ms": _LONGEST_WAIT_MS}, offer)
    return (start, *[poll] * _MAX_POLLS)


def _patch(patch: str, offer: Offer) -> tuple[NativeCall, ...]:
    if _offers(offer, "apply_patch") or _offers(offer, "exec"):
        return (_tool("apply_patch", patch, offer),)
    return _shell(f"apply_patch <<'PATCH'\n{patch}PATCH", offer)


def _subagent(step: Step, offer: Offer) -> tuple[NativeCall, ...]:
    message, last = step.args["prompt"], parse_record(offer.last_result) or {}
    if "collaboration.spawn_agent" not in offer.tools:
        if not {"multi_agent_v1.spawn_agent", "tool_search"} & offer.tools:
            return ()
        wait = {"targets": [last.get("agent_id")], "timeout_ms": 3_600_000}
        return (
            NativeCall("spawn_agent", {"message": message}, "multi_agent_v1"),
            NativeCall("wait_agent", wait, "multi_agent_v1"),
        )
    task = f"task_{id(step):x}"
    spawn = NativeCall("spawn_agent", {"task_name": task, "message": message, "fork_turns": "none"}, "collaboration")
    # A wait misses a subagent that ended before it began, so each one that times out is followed by a look.
    running = (a for a in last.get("agents", ()) if task in a["agent_name"] and a["agent_status"] == "running")
    if "task_name" in last or any(running):
        return (spawn, *[NativeCall("wait_agent", {"timeout_ms": _SHORTEST_WAIT_MS}, "collaboration")] * _MAX_POLLS)
    return (spawn, *[NativeCall("list_agents", {}, "collaboration")] * (_MAX_POLLS if last.get("timed_out") else 0))


def _question(step: Step, offer: Offer) -> tuple[NativeCall, ...]:
    if not _offers(offer, "request_user_input_async"):
        return ()
    question = {"title": step.args["question"], "options": [str(option) for option in step.args["options"]]}
    return (NativeCall("request_user_input_async", {"questions": [question]}),)
