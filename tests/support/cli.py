"""Runs the real `quorum` command."""

import os
import subprocess
import sys

COMMAND = (sys.executable, "-m", "quorum_tui")


def quorum(*args, cwd=None, env=None, input=None, timeout=240):
    return subprocess.run(
        [*COMMAND, *map(str, args)],
        cwd=cwd,
        env={**os.environ, **(env or {})},
        input=input or "",
        capture_output=True,
        text=True,
        timeout=timeout,
    )
