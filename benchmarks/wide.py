"""One run that is large in one way, and the commands that read it, each beside the same at a tenth of the size."""

import shlex
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks.harness import QUORUM, Cost, best, cost, growth, row, scratch
from benchmarks.stock import exchange
from tests.support.campaigns import WORKS, StubLab

PER_FOLDER = 100
POST = ("file-exists a.txt", "command-succeeds true", "not file-exists '**/*.orig'")
TRANSCRIPT = ("check-transcript tool-called Bash", "check-transcript tool-not-called WebFetch")
ALLOWED_STALL_MS = 100


def with_files(stubs: StubLab, count: int) -> None:
    """They are committed by setup.sh, and the agent changes one in a hundred."""
    for number in range(count):
        (folder := stubs.board / f"tree/package{number // PER_FOLDER}").mkdir(parents=True, exist_ok=True)
        (folder / f"module{number % PER_FOLDER}.py").write_text(f"value = {number}\n" * 20)
    (stubs.board / "tree/.gitignore").write_text("".join(f"*.{ending}\n" for ending in ("log", "o", "tmp", "so")))
    setup = f"#!/bin/bash\ncp -r {shlex.quote(str(stubs.board))}/tree/. .\n"
    stubs.scenario(post="\n".join(POST), files={"setup.sh": setup}).joinpath("setup.sh").chmod(0o755)
    (stubs.board / "log.jsonl").write_bytes(exchange(0, 200))
    stubs.agent(f'{WORKS}; for one in */module0.py; do echo more >> $one; done; cp "$BOARD/log.jsonl" ~', logged=True)


def with_calls(stubs: StubLab, count: int) -> None:
    """The log grows by twenty calls at a time."""
    for part in range(0, count, 20):
        rows = b"".join(exchange(number, 1000) for number in range(part, part + 20))
        (stubs.board / f"{part:06}.part").write_bytes(rows)
    stubs.scenario(post="\n".join((*POST, *TRANSCRIPT)))
    grows = 'for one in "$BOARD"/*.part; do printf "%s\\n" "$(<"$one")" >> ~/log.jsonl; read -r -t 0.01 -u 9; done'
    stubs.agent(f"exec 9<> <(:); {grows}; {WORKS}", logged=True)


def with_subagents(stubs: StubLab, count: int) -> None:
    """Each makes fifty calls."""
    (folder := stubs.board / "logs/session/subagents").mkdir(parents=True)
    (stubs.board / "logs/session.jsonl").write_bytes(exchange(0, 200))
    for agent in range(count):
        rows = b"".join(exchange(1 + 50 * agent + number, 1000) for number in range(50))
        (folder / f"agent-{agent}.jsonl").write_bytes(rows)
    stubs.scenario(post="\n".join((*POST, *TRANSCRIPT)))
    log = {"normalizer": "claude", "session_log_dir": "$QUORUM_AGENT_HOME", "session_log_glob": "**/*.jsonl"}
    stubs.agent(f'cp -r "$BOARD/logs" ~; {WORKS}', **log)


def costs(folder: Path, prepare: Callable[[StubLab, int], None], count: int) -> tuple[dict[str, Cost], float]:
    """Of each command; and the longest stall of the engine's loop."""
    folder.mkdir()
    prepare(stubs := StubLab(folder), count)
    watched = (sys.executable, "-m", "benchmarks.stalls", folder / "stall", "run-all", "--coding-agents", "stub")
    found = {"run": cost([*watched, "--lab", stubs.root])}
    run = stubs.results / next(iter(stubs.state.runs))
    commands = {
        "show": ("show", run),
        "metrics": ("metrics", "--traces"),
        "report": ("report", "-o", folder / "report.html"),
        "trace summary": ("trace", "summary", run),
        "trace replay": ("trace", "replay", run),
        "trace diagnose": ("trace", "diagnose", run),
        "regrade": ("regrade", "--checks"),
        "export-runs": ("export-runs", stubs.batch, "--out", folder / "bundle"),
        "prune": ("prune", "--older-than-days", 0, "--apply"),
    }
    found |= best({name: (*QUORUM, *words) for name, words in commands.items()}, stubs.root, rounds=1)
    return found, float((folder / "stall").read_text().split()[0])


def main() -> None:
    for what, prepare, count in (
        ("files", with_files, 50_000),
        ("calls", with_calls, 10_000),
        ("subagents", with_subagents, 100),
    ):
        with scratch() as folder:
            small, _ = costs(folder / "small", prepare, count // 10)
            large, stall = costs(folder / "large", prepare, count)
        growth(f"{count:,} {what}", large, small)
        row(f"{count:,} {what}: longest stall of the loop", stall, "the allowance", ALLOWED_STALL_MS, "ms", target=1)


if __name__ == "__main__":
    main()
