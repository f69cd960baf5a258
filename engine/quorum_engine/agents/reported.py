"""The interactive UI of a CLI in which a small extension of ours writes down what it is doing."""

from dataclasses import replace

from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.trace import Trace

_FILE = ".quorum-activity"
_REPORTS: dict[bytes | None, Activity] = {b"idle": "idle", b"working": "working", b"asking": "asking"}


class ReportingConsole(Console):
    """The extension keeps one word in the file that $QUORUM_ACTIVITY_FILE names."""

    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._seat = seat
        self._launch = launch
        self._activity: Activity = "starting"

    def launch(self) -> Launch:
        return replace(self._launch, env={**self._launch.env, "QUORUM_ACTIVITY_FILE": str(self._seat.home / _FILE)})

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        if self._activity != "starting" or self.takes_input(terminal):
            self._activity = _REPORTS.get(read_beneath(self._seat.home, _FILE, 16), self._activity)
        return self._activity

    def takes_input(self, terminal: Terminal) -> bool:
        return terminal.accepts_paste
