"""Codex's tools as canonical calls."""

import os
import re
import shlex
from typing import Any

from quorum_engine.agents.canonical import ToolTable, arguments_of, patch_calls
from quorum_engine.contracts.session import Call

_TABLE = ToolTable(
    {
        **dict.fromkeys(
            ("exec_command", "shell_command", "shell", "container.exec", "local_shell_call"),
            ("Bash", {"cmd": "command"}),
        ),
        "spawn_agent": ("Agent", {"message": "prompt"}),
        "update_plan": ("TodoWrite", {"plan": "todos"}),
        "web_search_call": ("WebSearch", {}),
        "view_image": ("Read", {"path": "file_path"}),
        "read_file": ("Read", {}),
        "grep_files": ("Grep", {}),
        "list_dir": ("Glob", {"dir_path": "path"}),
        "request_user_input": ("AskUserQuestion", {}),
        "request_user_input_async": ("AskUserQuestion", {}),
    }
)
_PATCH_COMMAND = re.compile(
    r"\s*(?:cd (?P<folder>[^&;\n]+)&&\s*)?apply_?patch\s+<<-?\s*['\"]?(?P<mark>\w+)['\"]?\s*"
    r"(?P<patch>\*\*\* Begin Patch.*)\n(?P=mark)\s*",
    re.DOTALL,
)
_NAMESPACE = re.compile(r"^(?:multi_agent_v1|collaboration|message_user)__")


def canonical_calls(like: Call, name: str, logged: object, cwd: str) -> list[Call]:
    """What one use of a tool amounts to. `like` gives the thread, time, id and response."""
    name = _NAMESPACE.sub("", name)
    if name == "apply_patch":
        given = arguments_of(logged)
        return _file_calls(like, given.get("input") or given.get("patch") or "", cwd)
    call = _TABLE.call(like.thread, like.time, like.id, name, logged, like.response)
    if call.name != "Bash":
        return [call]
    command = call.arguments.get("command", call.arguments.get("input", ""))
    folder = os.path.join(cwd, call.arguments.get("workdir") or "")
    if isinstance(command, list) and command[:1] == ["apply_patch"]:
        return _file_calls(like, command[-1], folder)
    call.arguments["command"] = command = _command_line(command)
    if patch := _PATCH_COMMAND.fullmatch(command):  # Codex applies it itself, and starts no shell
        return _file_calls(like, patch["patch"], os.path.join(folder, (patch["folder"] or "").strip("'\" ")))
    return [call]


def item_calls(like: Call, item: dict[str, Any]) -> list[Call]:
    """The calls behind an item, which Codex logs when an action has ended."""
    match item["type"]:
        case "CommandExecution":
            return canonical_calls(like, "exec_command", {"cmd": item["command"]}, "")
        case "FileChange":
            return _file_calls(like, "\n".join(map(_as_patch, item["changes"].items())), "")
        case _:
            return canonical_calls(like, "spawn_agent", {"message": item.get("prompt") or ""}, "")


def _command_line(command: object) -> str:
    if not isinstance(command, list):
        return str(command)
    return str(command[2]) if len(command) == 3 and command[1] in ("-c", "-lc") else shlex.join(map(str, command))


def _file_calls(like: Call, patch: str, cwd: str) -> list[Call]:
    calls = patch_calls(like.thread, like.time, like.id, "apply_patch", patch, like.response)
    for call in calls:
        if cwd and "file_path" in call.arguments:
            call.arguments["file_path"] = os.path.normpath(os.path.join(cwd, call.arguments["file_path"]))
    return calls


def _as_patch(entry: tuple[str, dict[str, Any]]) -> str:
    path, change = entry
    if change["type"] == "add":
        return f"*** Add File: {path}\n+" + str(change["content"]).removesuffix("\n").replace("\n", "\n+")
    moved = f"*** Move to: {change['move_path']}\n" if change.get("move_path") else ""
    return f"*** {change['type'].title()} File: {path}\n{moved}{change.get('unified_diff', '')}"
