"""Labs whose agents are small shell scripts, and the means to watch their batches."""

import json
import os
import subprocess
from contextlib import contextmanager, suppress

import psutil

from quorum_engine.campaign.history import load_state
from quorum_engine.store.targets import batches
from tests.support.cli import COMMAND, quorum
from tests.support.labs import scenario_folder, story, write
from tests.support.tools import wait_until

WORKS = "echo done > a.txt"
PARKS = "touch started; sleep 1000"


def log_line(*blocks, response="m1", model="claude-opus-4-8", input_tokens=0):
    """A shell command that logs one response in Claude's dialect."""
    message = {"id": response, "model": model, "content": blocks, "usage": {"input_tokens": input_tokens}}
    return f"echo '{json.dumps({'type': 'assistant', 'message': message})}' >> \"$HOME/log.jsonl\""


def says(text="Done.", **options):
    return log_line({"type": "text", "text": text}, **options)


def calls(tool, **options):
    return log_line({"type": "tool_use", "id": f"t-{tool}", "name": tool, "input": {"file_path": "x"}}, **options)


def spends_a_dollar(response="m1"):
    return says(response=response, input_tokens=200_000)


def provider_fails(status):
    message = {"id": "e", "model": "<synthetic>", "content": [{"type": "text", "text": f"API Error: {status}"}]}
    row = {"type": "assistant", "isApiErrorMessage": True, "apiErrorStatus": status, "message": message}
    return f"echo '{json.dumps(row)}' >> \"$HOME/log.jsonl\""


class StubLab:
    """`board` is a folder that the test and all agents can write; agents find it in $BOARD."""

    def __init__(self, folder):
        self.root = folder / "it's a lab"
        self.board = folder / "board"
        self.results = self.root / "results"
        self.board.mkdir()
        self.settings()

    def settings(self, **time_limits):
        settings = {"sandbox": {"expose_writable": [str(self.board)]}, "time_limits": time_limits}
        write(self.root, {"quorum.yaml": json.dumps(settings)})

    def scenario(self, name="one", post="file-exists a.txt", *, pre=":", front="", files=None):
        own = {
            "story.md": story(f"quorum_driver: script\n{front}"),
            "checks.sh": f"pre() {{\n    {pre}\n}}\n\npost() {{\n    {post}\n}}\n",
            "task.md": f"{name}\n",
        }
        return scenario_folder(self.root, own | (files or {}), name)

    def agent(self, script=WORKS, name="stub", *, logged=False, **fields):
        """The script finds its scenario's name in $TASK."""
        config = {"name": name, "runtime_family": "command", "env": {"BOARD": str(self.board)}, **fields}
        config["command"] = ["bash", "-c", f"read -r TASK; {script}"]
        if logged:
            config |= {"normalizer": "claude", "session_log_dir": "$QUORUM_AGENT_HOME", "session_log_glob": "*.jsonl"}
        write(self.root, {f"coding_agents/{name}.yaml": json.dumps(config)})

    def credentials(self, **entries):
        defaults = {"model": "claude-opus-4-8", "harnesses": ["command"], "api": "anthropic", "api_key_env": "KEY"}
        write(self.root, {"credentials.yaml": json.dumps({name: defaults | one for name, one in entries.items()})})

    def quorum(self, *args, **options):
        return quorum(*args, cwd=self.root, **options)

    def run_all(self, *args, agents="stub", **options):
        return self.quorum("run-all", "--coding-agents", agents, *args, **options)

    @contextmanager
    def background(self, *args):
        process = subprocess.Popen(
            [*COMMAND, *map(str, args)],
            cwd=self.root,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            process.stdout.close()

    @property
    def batch(self):
        return batches(self.results)[-1]

    @property
    def state(self):
        return load_state(self.batch)

    def wait_for(self, condition):
        return wait_until(lambda: batches(self.results) and condition(state := self.state) and state)

    def wait_for_files(self, name, count=1):
        wait_until(lambda: len(list(self.results.glob(f"*/coding-agent-workdir/{name}"))) >= count)

    def verdict(self, run):
        return json.loads((self.results / run.id / "verdict.json").read_text())

    def statuses(self):
        return [slot.status for slot in self.state.slots()]

    def tally(self, name):
        """The lines that agents have appended to a file on the board."""
        return sorted((self.board / name).read_text().split()) if (self.board / name).exists() else []

    def processes(self):
        """Every live process that works in this lab's results."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.pid != os.getpid() and process.cwd().startswith(str(self.results.resolve())):
                    found.append(process)
        return found

    def close(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
