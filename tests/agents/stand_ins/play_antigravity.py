"""Plays Antigravity with an API key, from what others have published of its flags, tools and transcripts."""

import argparse
import json
import os
import queue
import re
import shutil
import subprocess
import sys
import threading
import tty
import uuid
from contextlib import suppress
from pathlib import Path

import workbench

OWN = Path.home() / ".gemini/antigravity-cli"
CONFIG = Path.home() / ".gemini/config"
TOOLS = ("run_command", "read_file", "write_file", "edit_file", "invoke_subagent")
KEY = re.compile(rb"\x1b\[200~(?P<paste>.*?)\x1b\[201~|(?!\x1b\[)(?P<key>.)", re.DOTALL)


class Conversation:
    def __init__(self, model, id=None, answers=None):
        self.model, self.id, self.answers = model, id or str(uuid.uuid4()), answers
        self.transcript = OWN / "brain" / self.id / ".system_generated/logs/transcript_full.jsonl"
        self.saved = OWN / "conversations" / f"{self.id}.json"
        self.contents = workbench.load(self.saved, [])
        self.cancelled = False

    def answer(self, prompt):
        self.cancelled = False
        request = f"<USER_REQUEST>\n{prompt}\n</USER_REQUEST>"
        self.step("USER_EXPLICIT", "USER_INPUT", content=f"{request}\n<ADDITIONAL_METADATA></ADDITIONAL_METADATA>")
        self.contents.append({"role": "user", "parts": [{"text": request}]})
        while not self.cancelled:
            text, calls = self.ask_model()
            if not calls:
                workbench.write(self.saved, json.dumps(self.contents))
                return text
            self.contents.append({"role": "user", "parts": [self.result(call) for call in calls]})
        return "Interrupted."

    def ask_model(self):
        skills = workbench.skill_list(CONFIG.glob("plugins/*/skills/*/SKILL.md"))
        tools = [{"name": name} for name in (*TOOLS, *(["ask_question"] if self.answers else []))]
        body = {
            "systemInstruction": {"parts": [{"text": f"Skills:\n{skills}"}]},
            "tools": [{"functionDeclarations": tools}],
            "contents": self.contents,
        }
        url = f"{os.environ['GOOGLE_GEMINI_BASE_URL']}/v1beta/models/{self.model}:streamGenerateContent?alt=sse"
        try:
            stream = workbench.post(url, {"x-goog-api-key": os.environ["GEMINI_API_KEY"]}, body)
        except workbench.ModelError as error:
            self.step("SYSTEM", "ERROR_MESSAGE", error=f"API error (attempt 1): (code {error.status}): {error}")
            raise
        chunks = [json.loads(line[5:]) for line in stream.splitlines() if line.startswith("data:")]
        parts = [part for chunk in chunks for part in chunk["candidates"][0]["content"]["parts"]]
        text = "".join(part.get("text", "") for part in parts)
        called = [part for part in parts if "functionCall" in part]
        self.contents.append({"role": "model", "parts": [{"text": text}] * bool(text) + called})
        calls, usage = [part["functionCall"] for part in called], chunks[-1]["usageMetadata"]
        self.step(
            "MODEL",
            "PLANNER_RESPONSE",
            model=self.model,
            content=text,
            tool_calls=[{"name": call["name"], "args": call["args"]} for call in calls],
            input_tokens=usage["promptTokenCount"] - usage["cachedContentTokenCount"],
            cache_read_tokens=usage["cachedContentTokenCount"],
            output_tokens=usage["candidatesTokenCount"] + usage["thoughtsTokenCount"],
        )
        return text, calls

    def result(self, call):
        if call["name"] == "invoke_subagent":
            child = Conversation(self.model)
            created = json.dumps({"conversationId": child.id}, indent=2)
            self.step("MODEL", "GENERIC", content=f"Created the following subagents:\n{created}")
            output = child.answer(call["args"]["Prompt"])
        else:
            try:
                output, status = self.run(call["name"], call["args"]), "DONE"
            except (OSError, ValueError) as error:
                output, status = repr(error), "ERROR"
            self.step("MODEL", "GENERIC", content=output, status=status)
        return {"functionResponse": {"id": call["id"], "name": call["name"], "response": {"output": output}}}

    def run(self, name, arguments):
        match name:
            case "run_command":
                return "Command exited with code {}.\n\n{}".format(*workbench.shell(arguments["CommandLine"]))
            case "read_file":
                return Path(arguments["Path"]).read_text()
            case "write_file":
                return workbench.write(arguments["Path"], arguments["Content"])
            case "edit_file":
                return workbench.edit(arguments["Path"], arguments["Target"], arguments["Replacement"])
            case "ask_question":
                question = arguments["questions"][0]
                show(question["question"], *question["options"])
                return self.answers.get() or question["options"][0]
        raise ValueError(f"unknown tool {name}")

    def step(self, source, kind, **fields):
        index = len(self.transcript.read_bytes().splitlines()) if self.transcript.exists() else 0
        step = {"step_index": index, "source": source, "type": kind, "status": "DONE", "created_at": workbench.now()}
        workbench.append(self.transcript, step | fields)


def headless(conversation):
    print(json.dumps({"event": "init", "conversation_id": conversation.id}), flush=True)
    try:
        for line in sys.stdin:
            response = conversation.answer(json.loads(line)["message"]["content"])
            print(json.dumps({"event": "result", "result": {"status": "SUCCESS", "response": response}}))
    except workbench.ModelError as error:
        stated = {"short_error": str(error), "code_kind": "http", "error_code": error.status}
        print("AGY_ERROR:", json.dumps(stated), file=sys.stderr)
        sys.exit(3)
    except KeyboardInterrupt:
        workbench.kill_commands()
        sys.exit(130)


def interactive(conversation):
    tty.setraw(0)
    threading.Thread(target=take_turns, args=(conversation,), daemon=True).start()
    show("\x1b[?2004h>")
    unread = typed = b""
    while data := os.read(0, 1 << 16):
        unread += data
        while found := KEY.match(unread):
            unread = unread[found.end() :]
            if found["key"] == b"\x1b":
                conversation.cancelled = True
                workbench.kill_commands()
            elif found["key"] != b"\r":
                typed += found["key"] or found["paste"]
                show(f"{len(typed)} bytes entered")
            elif typed == b"/exit":
                return
            else:
                conversation.answers.put(typed.decode())
                typed = b""


def take_turns(conversation):
    while True:
        with suppress(workbench.ModelError):
            show(conversation.answer(conversation.answers.get()), ">")
        stop = json.dumps({"conversationId": conversation.id, "fullyIdle": True}, indent=2)
        for hooks in workbench.load(CONFIG / "hooks.json", {}).values():
            for hook in hooks.get("Stop", ()):
                subprocess.run(hook["command"], shell=True, input=stop.encode(), capture_output=True)


def show(*lines):
    print(*lines, sep="\r\n", end="\r\n", flush=True)


def main():
    if sys.argv[1:3] == ["plugin", "install"]:
        source = Path(sys.argv[3])
        shutil.copytree(source, CONFIG / "plugins" / json.loads((source / "plugin.json").read_text())["name"])
        return
    parser = argparse.ArgumentParser(prog="agy", allow_abbrev=False)
    parser.add_argument("--version", action="version", version="agy stand-in")
    parser.add_argument("--dangerously-skip-permissions", action="store_true", required=True)
    parser.add_argument("--model", default="gemini-3.1-pro-preview")
    parser.add_argument("--input-format", choices=["stream-json"])
    parser.add_argument("--output-format", choices=["stream-json"])
    parser.add_argument("--conversation")
    options, settings = parser.parse_args(), workbench.load(OWN / "settings.json", {})
    if settings.get("modelProvider") != "gemini":
        sys.exit("Error: authentication required")
    if options.input_format:
        headless(Conversation(options.model, options.conversation))
    elif os.getcwd() in settings.get("trustedWorkspaces", ()) and (OWN / "cache/onboarding.json").exists():
        interactive(Conversation(options.model, answers=queue.Queue()))
    else:
        sys.exit("Do you trust this folder?")
