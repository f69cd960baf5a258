"""Plays Evener on the Anthropic API, from its published flags, tools and transcript format."""

import argparse
import json
import os
import sys
import uuid
from pathlib import Path

import workbench

TOOLS = ("shell", "read_file", "write_file", "edit_file", "use_skill", "delegate", "communicate")


class Session:
    def __init__(self, options, id=None, **parent):
        self.options, self.id = options, id or uuid.uuid4().hex
        self.model = options.model.removeprefix("anthropic/")
        self.path = options.state_dir / "sessions" / f"{self.id}.transcript.jsonl"
        folders = [*options.skills_dir, *(folder / "skills" for folder in options.plugin_dir)]
        self.skills = {file.parent.name: file for folder in folders for file in folder.glob("*/SKILL.md")}
        if id is None:
            header = {"kind": "header", "format_version": 2, "session_id": self.id, "model": self.model}
            workbench.append(self.path, {**header, "created_at": workbench.now(), **parent})
        self.turns = [json.loads(line)["turn"] for line in self.path.read_text().splitlines()[1:]]

    def answer(self, prompt):
        self.record("USER_INPUT", "user", [{"kind": "text", "text": prompt}])
        while True:
            parts = self.ask_model()
            calls = [part["tool_call"] for part in parts if part["kind"] == "tool_call"]
            if not calls:
                return "".join(part["text"] for part in parts)
            self.record("TOOL_RESULTS", "tool", [self.result(call) for call in calls])
            if calls[-1]["name"] == "communicate" and calls[-1]["arguments"]["end_turn"]:
                return calls[-1]["arguments"]["message"]

    def ask_model(self):
        body = {
            "model": self.model,
            "max_tokens": 4096,
            "system": f"Skills:\n{workbench.skill_list(self.skills.values())}",
            "tools": [{"name": name, "input_schema": {"type": "object"}} for name in TOOLS],
            "messages": [to_wire(turn["message"]) for turn in self.turns if turn["kind"] != "TURN_FAILURE"],
        }
        url, key = os.environ["ANTHROPIC_BASE_URL"], os.environ["ANTHROPIC_API_KEY"]
        try:
            reply = json.loads(workbench.post(f"{url}/messages", {"x-api-key": key}, body))
        except workbench.ModelError as error:
            cause = {"kind": "provider", "status": error.status}
            self.record("TURN_FAILURE", "system", [], error={"message": str(error), "cause": cause})
            raise
        counts, parts = reply["usage"], [from_wire(block) for block in reply["content"]]
        usage = {
            "input_tokens": counts["input_tokens"],
            "output_tokens": counts["output_tokens"],
            "cache_read_tokens": counts["cache_read_input_tokens"],
            "cache_write_tokens": counts["cache_creation_input_tokens"],
        }
        self.record("ASSISTANT", "assistant", parts, usage=usage, response_model=reply["model"])
        return parts

    def result(self, call):
        try:
            content, failed = self.run(call["id"], call["name"], call["arguments"]), False
        except (OSError, ValueError, KeyError) as error:
            content, failed = repr(error), True
        result = {"tool_call_id": call["id"], "content": content, "is_error": failed}
        return {"kind": "tool_result", "tool_result": result}

    def run(self, call_id, name, arguments):
        match name:
            case "shell":
                status, output = workbench.shell(arguments["command"])
                return f"{output}\n[exit {status}]"
            case "read_file":
                return Path(arguments["file_path"]).read_text()
            case "write_file":
                return workbench.write(arguments["file_path"], arguments["content"])
            case "edit_file":
                return workbench.edit(arguments["file_path"], arguments["old_string"], arguments["new_string"])
            case "use_skill":
                return self.skills[arguments["skill_name"].rpartition(":")[2]].read_text()
            case "delegate":
                child = Session(self.options, parent_session_id=self.id, parent_tool_call_id=call_id)
                return child.answer(arguments["task"])
            case "communicate":
                return "Delivered."
        raise ValueError(f"unknown tool {name}")

    def record(self, kind, role, content, **more):
        turn = {"kind": kind, "message": {"role": role, "content": content}, "timestamp": workbench.now(), **more}
        self.turns.append(turn)
        workbench.append(self.path, {"kind": "entry", "seq": len(self.turns), "turn": turn})


def from_wire(block):
    if block["type"] == "text":
        return {"kind": "text", "text": block["text"]}
    return {"kind": "tool_call", "tool_call": {"id": block["id"], "name": block["name"], "arguments": block["input"]}}


def to_wire(message):
    def block(part):
        if call := part.get("tool_call"):
            return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["arguments"]}
        if result := part.get("tool_result"):
            return {"type": "tool_result", "tool_use_id": result["tool_call_id"], "content": result["content"]}
        return {"type": "text", "text": part["text"]}

    role = "assistant" if message["role"] == "assistant" else "user"
    return {"role": role, "content": [block(part) for part in message["content"]]}


def main():
    parser = argparse.ArgumentParser(prog="evener", allow_abbrev=False)
    parser.add_argument("--version", action="version", version="evener stand-in")
    parser.add_argument("--model", required=True)
    parser.add_argument("--dir", required=True)
    parser.add_argument("--state-dir", type=Path, required=True)
    parser.add_argument("--no-default-marketplaces", action="store_true")
    parser.add_argument("--plugin-dir", type=Path, action="append", default=[])
    parser.add_argument("--skills-dir", type=Path, action="append", default=[])
    parser.add_argument("--resume")
    options = parser.parse_args()
    os.chdir(options.dir)
    try:
        print(Session(options, options.resume).answer(sys.stdin.read().strip()))
    except (workbench.ModelError, KeyboardInterrupt) as error:
        workbench.kill_commands()
        sys.exit(f"evener: {error}")
