"""Copilot's tools for the scripted model. With a GPT model, `apply_patch` takes the place of `create` and `edit`."""

import os
import shlex

from quorum_engine.agents.canonical import as_patch
from quorum_engine.agents.copilot.dialect import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class CopilotToolbox(PlainToolbox):
    tools = TOOLS
    required = {
        "Bash": {"description": "Run a command", "initial_wait": 600},
        "Agent": {"description": "Delegated task", "agent_type": "general-purpose", "name": "worker"},
    }

    def __init__(self) -> None:
        self._writes: dict[int, tuple[NativeCall, ...]] = {}

    def calls(self, step: Step, offer: Offer) -> tuple[NativeCall, ...]:
        if step.tool != "Write":
            return super().calls(step, offer)
        if id(step) not in self._writes:  # the files look different once the first of the calls has run
            self._writes[id(step)] = _with_room(super().calls(step, offer), str(offer.cwd / step.args["file_path"]))
        return self._writes[id(step)]

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool in ("Write", "Edit") and "apply_patch" in offer.tools:
            return NativeCall("apply_patch", as_patch(step, offer))
        if step.tool == "Skill":
            step = with_args(step, skill=bare_skill(step))
        elif step.tool == "Agent":
            mode = "background" if step.args.get("run_in_background") else "sync"
            step = with_args(step, prompt=step.args["prompt"], mode=mode)
        elif step.tool == "AskUserQuestion" and "ask_user" in offer.tools:
            answer = {"type": "string", "title": "Answer", "enum": list(map(str, step.args["options"]))}
            form = {"type": "object", "properties": {"answer": answer}, "required": ["answer"]}
            return NativeCall("ask_user", {"message": step.args["question"], "requestedSchema": form})
        return super().call(step, offer)


def _with_room(create: tuple[NativeCall, ...], path: str) -> tuple[NativeCall, ...]:
    """Neither tool replaces a file, and `create` makes no folders."""
    if os.path.isfile(path):
        restore = [_shell("chmod", "+x", path)] if os.access(path, os.X_OK) else []
        return (_shell("rm", path), *create, *restore)
    folder = os.path.dirname(path)
    lacks_folder = not os.path.isdir(folder) and any(call.name == "create" for call in create)
    return (_shell("mkdir", "-p", folder), *create) if lacks_folder else create


def _shell(*argv: str) -> NativeCall:
    return NativeCall("bash", {"command": shlex.join(argv), "description": "Prepare a file"})
