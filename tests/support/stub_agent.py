"""A tiny agent that writes Claude's log. Each message is a shell command, and what that prints is the reply.

With `--ui` it is interactive. There, `deaf` is never logged, `mangle` is logged changed, `die` ends it, and the reply
to `late` is logged after the turn has been reported as over.
"""

import json
import os
import subprocess
import sys
import time
import tty
import uuid
from datetime import UTC, datetime
from pathlib import Path

HOME = Path.home()


def log(role, content):
    message = {"role": role, "content": content, "id": uuid.uuid4().hex}
    record = {"type": role, "uuid": uuid.uuid4().hex, "timestamp": datetime.now(UTC).isoformat(), "message": message}
    with (HOME / "session.jsonl").open("a") as file:
        file.write(json.dumps(record) + "\n")


def take_turn(message):
    log("user", "something else" if message == "mangle" else message)
    if message.startswith("say "):
        log("assistant", [{"type": "text", "text": message[4:]}])
        return
    call = f"c{(HOME / 'session.jsonl').read_text().count('tool_use_id') + 1}"
    log("assistant", [{"type": "tool_use", "id": call, "name": "Bash", "input": {"command": message}}])
    printed = subprocess.run(["sh", "-c", message], capture_output=True, text=True, stdin=subprocess.DEVNULL).stdout
    log("user", [{"type": "tool_result", "tool_use_id": call, "content": printed}])
    log("assistant", [{"type": "text", "text": printed[-2000:] or "Done."}])
    print(printed[-2000:].replace("\n", "\r\n"), flush=True)


def report(activity):
    if path := os.environ.get("QUORUM_ACTIVITY_FILE"):
        Path(path).write_text(activity)


def converse():
    tty.setraw(0)
    report("idle")
    print("\x1b[?2004hready\r", flush=True)
    typed = b""
    while True:
        typed += os.read(0, 1 << 16)
        if not typed.endswith(b"\r"):
            print("> pasted", time.time(), end="\r\n", flush=True)
            continue
        with (HOME / "typed").open("ab") as file:
            file.write(typed)
        message, typed = typed.decode().replace("\x1b[200~", "").replace("\x1b[201~", "").strip(), b""
        if message in ("/exit", "die"):
            sys.exit(message == "die" and 3)
        if message == "late":
            log("user", message)
            time.sleep(0.8)
            log("assistant", [{"type": "text", "text": "Here at last."}])
        elif message not in ("", "deaf"):
            report("working")
            take_turn(message)
            (HOME / "ended").write_text(str(time.time()))
            report("idle")


if __name__ == "__main__":
    converse() if "--ui" in sys.argv else take_turn(sys.stdin.read())
