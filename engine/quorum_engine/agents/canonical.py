"""The canonical tools, which are Claude Code's, and how a CLI's own tools map onto them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from quorum_engine.contracts.session import Call
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.trace.records import parse_record, text_of, time_of

__all__ = [
    "ToolTable",
    "arguments_of",
    "as_patch",
    "patch_calls",
    "skill_call",
    "step_arguments",
    "text_of",
    "time_of",
]

Arguments = dict[str, Any]

_PATCH_FILE = re.compile(r"^\*\*\* (Add|Update|Delete) File: (.+)$", re.MULTILINE)
_PATCH_MOVE = re.compile(r"^\*\*\* Move to: (.+)$", re.MULTILINE)


class ToolTable:
    """Built from `{native name: (canonical name, {native key: canonical key})}`. Other names and keys pass through."""

    def __init__(self, tools: Mapping[str, tuple[str, Mapping[str, str]]]) -> None:
        self._tools = tools

    def call(
        self, thread: str, time: float | None, id: str, name: str, arguments: object, response: str | None = None
    ) -> Call:
        """The canonical form of a logged call. `arguments` is an object, or its JSON text."""
        canonical, keys = self._tools.get(name, (name, {}))
        given = arguments_of(arguments)
        if keys:
            kept = {key: value for key, value in given.items() if key not in keys}
            given = kept | {keys[key]: value for key, value in given.items() if key in keys}
        return Call(thread, time, id, canonical, given, response, name)

    def native(self, step: Step, offer: Offer, **more: object) -> NativeCall | None:
        """The step as a call of the first matching tool on offer, with the native arguments `more` added."""
        for name, (canonical, keys) in self._tools.items():
            if canonical == step.tool and name in offer.tools:
                back = {ours: theirs for theirs, ours in reversed(list(keys.items()))}
                arguments = {back.get(key, key): value for key, value in step_arguments(step, offer).items()}
                return NativeCall(name, {**more, **arguments})
        return None


def arguments_of(logged: object) -> Arguments:
    """A call's arguments as an object. Anything that is not one, or its JSON text, is kept under `input`."""
    parsed = parse_record(logged) if isinstance(logged, str) else logged
    if isinstance(parsed, dict):
        return parsed
    return {} if logged in (None, "") else {"input": logged}


def step_arguments(step: Step, offer: Offer) -> Arguments:
    """The step's arguments, with its path made absolute."""
    path = step.args.get("file_path")
    return {**step.args, "file_path": str(offer.cwd / path)} if path else dict(step.args)


def skill_call(thread: str, time: float | None, id: str, skill: str, args: str = "") -> Call:
    """Stands for a skill that the CLI loaded with no tool call, because the prompt named it."""
    return Call(thread, time, id, "Skill", {"skill": skill, **({"args": args} if args else {})})


def patch_calls(
    thread: str, time: float | None, id: str, name: str, patch: str, response: str | None = None
) -> list[Call]:
    """One call for each file of a `*** Begin Patch` text. The first keeps `id`, so the result belongs to it."""
    changes = list(_changes(patch.replace("\r\n", "\n"))) or [("Edit", {"patch": patch})]
    return [
        Call(thread, time, f"{id}#{index}" if index else id, tool, arguments, response, name)
        for index, (tool, arguments) in enumerate(changes)
    ]


def _changes(patch: str) -> Iterator[tuple[str, Arguments]]:
    pieces = _PATCH_FILE.split(patch.partition("\n*** End Patch")[0])
    for action, path, body in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        lines = body.split("\n")
        arguments: Arguments = {"file_path": path.strip()}
        if action == "Add":
            yield "Write", {**arguments, "content": "".join(f"{line}\n" for line in _side(lines, "+"))}
        elif action == "Delete":
            yield "Edit", {**arguments, "deleted": True}
        else:
            if moved := _PATCH_MOVE.search(body):
                arguments["move_to"] = moved[1].strip()
            old, new = "\n".join(_side(lines, "- ")), "\n".join(_side(lines, "+ "))
            yield "Edit", {**arguments, "old_string": old, "new_string": new}


def _side(lines: Iterable[str], marks: str) -> Iterator[str]:
    return (line[1:] for line in lines if line and line[0] in marks)


def as_patch(step: Step, offer: Offer) -> str:
    """A Write or Edit step as a patch. A patch changes whole lines, so an edit is widened to the lines it touches."""
    path = step.args["file_path"]
    if step.tool == "Write":
        body = [f"*** Add File: {path}", *_marked("+", step.args["content"])]
    else:
        old, new = _whole_lines(step, offer)
        body = [f"*** Update File: {path}", "@@", *_marked("-", old), *_marked("+", new)]
    return "\n".join(["*** Begin Patch", *body, "*** End Patch", ""])


def _marked(mark: str, text: str) -> list[str]:
    return [mark + line for line in text.removesuffix("\n").split("\n")] if text else []


def _whole_lines(step: Step, offer: Offer) -> tuple[str, str]:
    old, new = step.args["old_string"], step.args["new_string"]
    text = (read_beneath(offer.cwd, step.args["file_path"]) or b"").decode(errors="replace")
    first, everywhere = text.find(old), bool(step.args.get("replace_all"))
    if first < 0 or not old:
        return old, new
    last = (text.rfind(old) if everywhere else first) + len(old)
    joins_next_line = old.endswith("\n") and new and not new.endswith("\n")
    end = text.find("\n", last if joins_next_line else last - 1) + 1 or len(text)
    lines = text[text.rfind("\n", 0, first) + 1 : end]
    return lines, lines.replace(old, new, -1 if everywhere else 1)
