"""Claude Code's interactive UI."""

import asyncio
import re
import time
from collections.abc import Callable, Mapping
from pathlib import Path

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.beneath import read_beneath, remove_beneath, walk_beneath
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.records import parse_record, time_of
from quorum_engine.trace.trace import Trace

_STATUSES: dict[str, Activity] = {"idle": "idle", "busy": "working", "waiting": "asking"}
_FOOTERS: dict[str, Activity] = {"enter to select": "asking", "esc to interrupt": "working", "permissions on": "idle"}
_LOG_LAG_SECONDS = 0.3
_EDITOR_SECONDS = 10
_DRAFT = ".quorum-draft"
_PIECE = re.compile(r".{1,300}\n?|\n")
"""A longer paste, or one of several lines, would reach the model inside <pasted_content> tags."""
_CHANGED_BY_PASTING = re.compile(r"\A!|[\x00-\x09\x0b-\x1f\x7f]")


class ClaudeConsole(Console):
    review_text = "1. Submit answers"

    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._home = seat.home
        self._cwd = seat.cwd
        self._launch = launch
        self._ready = False
        self._seen: object = None
        self._seen_since = 0.0

    def launch(self) -> Launch:
        env = {
            **self._launch.env,
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false",
            "QUORUM_DRAFT": str(self._home / _DRAFT),
            "VISUAL": r"env -Smv\_${QUORUM_DRAFT}",  # Claude splits this at spaces, which a path may hold
        }
        settings: Record = {"skipDangerousModePermissionPrompt": True}
        if "ANTHROPIC_API_KEY" in env:  # under this name the key needs approval, which puts part of it in a file
            env["QUORUM_API_KEY"] = env.pop("ANTHROPIC_API_KEY")
            settings["apiKeyHelper"] = "printenv QUORUM_API_KEY"
        trusted = {str(self._cwd): {"hasTrustDialogAccepted": True}}
        _extend(self._home, ".claude.json", {"hasCompletedOnboarding": True, "projects": trusted})
        _extend(self._home, ".claude/settings.json", settings)
        return Launch(self._launch.argv, env)

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        found = self._from_status_file() or _from_screen(terminal)
        if (found, len(trace.prompts)) != self._seen:
            self._seen, self._seen_since = (found, len(trace.prompts)), time.monotonic()
        if found == "idle" and trace.prompts and time.monotonic() - self._seen_since < _LOG_LAG_SECONDS:
            return "working"  # the reply reaches the log a moment after the screen
        self._ready = self._ready or (found == "idle" and terminal.accepts_paste)
        return (found or "working") if self._ready else "starting"

    async def submit(self, terminal: Terminal, text: str) -> None:
        if text.endswith("\\"):  # Enter would make a line break of it; Claude drops the space again
            text += " "
        if not (_CHANGED_BY_PASTING.search(text) and await self._enter_by_editor(terminal, text)):
            for piece in _PIECE.findall(text.replace("\x1b", "")):
                terminal.paste(piece)
        terminal.press("enter")

    async def _enter_by_editor(self, terminal: Terminal, text: str) -> bool:
        """Ctrl+G hands the composer's text to $VISUAL, which replaces it with ours."""
        draft, ending = self._home / _DRAFT, "".join(filter(str.isprintable, "".join(text.split())))[-12:]
        write_atomic(draft, text.encode())
        terminal.press("ctrl+g")
        if not await _until(lambda: not draft.exists()):
            remove_beneath(self._home, _DRAFT)
            return False
        await _until(lambda: ending in "".join(terminal.text.rpartition("\n❯")[2].split()))
        return True

    def _from_status_file(self) -> Activity | None:
        session = min(self._sessions(), key=lambda session: time_of(session.get("startedAt")) or 0, default={})
        return _STATUSES.get(str(session.get("status")))

    def _sessions(self) -> list[Record]:
        """The status files are internal to Claude Code. A CLI that the agent starts writes one too."""
        names = (name for name, _ in walk_beneath(self._home, ".claude/sessions") if name.endswith(".json"))
        return [record for name in names if (record := parse_record(read_beneath(self._home, name, 1 << 16) or b""))]


def _from_screen(terminal: Terminal) -> Activity | None:
    footer = "\n".join(terminal.text.rstrip().split("\n")[-3:]).lower()
    return next((activity for words, activity in _FOOTERS.items() if words in footer), None)


def _extend(home: Path, name: str, settings: Mapping[str, object]) -> None:
    """Keeps what setup.sh put in the file."""
    write_atomic(home / name, pretty({**(parse_record(read_beneath(home, name) or b"") or {}), **settings}))


async def _until(condition: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + _EDITOR_SECONDS
    while not (held := condition()) and time.monotonic() < deadline:
        await asyncio.sleep(0.02)
    return held
