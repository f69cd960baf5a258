"""Pi's interactive UI."""

from quorum_engine.agents.reported import ReportingConsole


class PiConsole(ReportingConsole):
    quit_command = "/quit"
