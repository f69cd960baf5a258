"""What the stand-in CLIs share. They run inside the sandbox, so they use the standard library alone."""

import json
import os
import signal
import subprocess
import urllib.error
import urllib.request
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

_running = []


class ModelError(Exception):
    def __init__(self, status, body):
        super().__init__(body)
        self.status = status


def post(url, headers, body):
    request = urllib.request.Request(url, json.dumps(body).encode(), {"Content-Type": "application/json", **headers})
    try:
        with urllib.request.urlopen(request) as response:
            return response.read().decode()
    except urllib.error.HTTPError as error:
        raise ModelError(error.code, error.read().decode()) from None


def shell(command):
    """The exit status and the output of a command, which gets a process group of its own."""
    process = subprocess.Popen(
        ["bash", "-c", command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    )
    _running.append(process)
    output = process.communicate()[0].decode(errors="replace")
    _running.remove(process)
    return process.returncode, output


def kill_commands():
    for process in _running:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(content)
    return f"Wrote {path}"


def edit(path, old, new):
    text = Path(path).read_text()
    if old not in text:
        raise ValueError(f"{path} does not hold that text")
    return write(path, text.replace(old, new, 1))


def skill_list(files):
    """The lines of a system prompt that offer these SKILL.md files."""
    described = ((file, file.read_text().partition("description:")[2].partition("\n")[0]) for file in files)
    return "\n".join(f"{file.parent.name} ({file}):{description}" for file, description in described)


def append(path, record):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("a") as file:
        file.write(json.dumps(record) + "\n")


def load(path, default):
    return json.loads(path.read_text()) if path.exists() else default


def now():
    return datetime.now(UTC).isoformat()
