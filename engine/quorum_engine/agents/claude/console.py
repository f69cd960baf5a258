"""Claude Code's interactive UI."""


from quorum_engine.agents.adapter import Console, Launch, Seat
from quorum_engine.contracts.session import Activity
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.trace.trace import Trace

_ACTIVITY: dict[str, Activity] = {"idle": "idle", "busy": "working", "waiting": "asking"}
_KEY_COPY = "QUORUM_API_KEY"


class ClaudeConsole(Console):
    def __init__(self, seat: Seat, launch: Launch) -> None:
        self._seat = seat
        self._launch = launch

    def launch(self) -> Launch:
        trusted = {str(self._seat.cwd): {"hasTrustDialogAccepted": True}}
        write_atomic(self._seat.home / ".claude.json", pretty({"hasCompletedOnboarding": True, "projects": trusted}))
        settings: dict[str, object] = {"skipDangerousModePermissionPrompt": True}
        env = dict(self._launch.env)
        if "ANTHROPIC_API_KEY" in env:
            env[_KEY_COPY] = env.pop("ANTHROPIC_API_KEY")
            settings["apiKeyHelper"] = f"printenv {_KEY_COPY}"
        return Launch((*self._launch.argv, "--settings", pretty(settings).decode()), env)

    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        return "starting"
