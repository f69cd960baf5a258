"""What the runner and the drivers know of a coding agent."""

import asyncio
import signal
import uuid
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.run import Arm, Plugin, RunSpec
from quorum_engine.contracts.session import Activity, Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.spawn import Completed, Output, Sink
from quorum_engine.sandbox.terminal import Terminal
from quorum_engine.trace.dialect import Dialect
from quorum_engine.trace.trace import Trace


@dataclass(frozen=True)
class Endpoint:
    """Where the CLI sends model requests: the gateway, or the provider itself when the credential goes direct."""

    api: Api
    url: str | None
    """A base URL as that API's SDKs take it: with `/v1` for OpenAI, with no version for Anthropic and Gemini.
    None means the CLI's own default."""
    key: str = field(repr=False)


@dataclass(frozen=True)
class Login:
    """A file of the operator's that is copied into the agent's home for the run, and removed afterwards."""

    source: Path
    target: str
    """Relative to the agent's home."""
    required: bool = True
    refreshes: bool = True
    """Whether the CLI may replace the tokens in it, so that the new ones must go back to the operator."""


@dataclass(frozen=True)
class Access:
    """What a credential needs from the operator."""

    key_variables: tuple[str, ...] = ()
    """The first of these that is set becomes `Endpoint.key`."""
    logins: tuple[Login, ...] = ()
    sign_in: str | None = None
    """The command that creates the login or token."""


@dataclass
class Seat:
    """One agent's place in one run."""

    spec: RunSpec
    enclosure: Enclosure
    endpoint: Endpoint | None
    """None when the credential is a login, or there is none."""
    cwd: Path
    """The launch directory. It is final once setup has run, which is after `provision`."""
    session_id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @property
    def arm(self) -> Arm:
        return self.spec.arm

    @property
    def config(self) -> AgentConfig:
        return self.arm.agent

    @property
    def plugin(self) -> Plugin | None:
        return self.arm.plugin

    @property
    def home(self) -> Path:
        return self.enclosure.home

    @property
    def config_dir(self) -> Path:
        return self.home / self.config.home_config_subdir

    @property
    def model(self) -> str | None:
        return self.arm.model

    @property
    def program(self) -> tuple[str, ...]:
        """The start of every command line: the binary, then the agent file's and the arm's own arguments."""
        return (self.config.binary or self.config.name, *self.config.args, *self.arm.args)


@dataclass(frozen=True)
class Launch:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the enclosure's variables and the agent file's."""
    stdin: bytes | None = None


class Adapter:
    """One instance serves one run."""

    dialect: ClassVar[type[Dialect] | None] = None
    offline: ClassVar[bool] = False
    """It calls no model and runs only the lab's own solutions."""
    needs_credential: ClassVar[bool] = True

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        """Raises ConfigError for a kind of credential that the CLI cannot use."""
        return Access(tuple(filter(None, [credential.api_key_env or config.api_key_env])))

    @classmethod
    def program(cls, config: AgentConfig, operator: Mapping[str, str]) -> str | None:
        """The executable that must be on PATH."""
        return config.binary or config.name

    @classmethod
    def solution(cls, config: AgentConfig) -> str | None:
        """The solution that an offline agent plays."""
        return None

    async def provision(self) -> None:
        """Writes configuration and installs the plugin, before setup.sh. Raises RunError if it cannot."""

    def prepare(self) -> None:
        """Writes what depends on the launch directory, once, just before the first launch."""

    def plugin_problem(self) -> str | None:
        """What is wrong with the plugin's installation in the agent's home, for `bootstrap-installed`."""
        return None

    def toolbox(self) -> Toolbox | None:
        """None if the CLI cannot be rehearsed."""
        return None

    def headless(self, prompt: str, turn: int) -> Launch:
        """How to deliver `prompt`, exactly, as turn number `turn` (from 0) of one session."""
        raise NotImplementedError(f"{type(self).__name__} must define headless or take_turn")

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        """The provider failure that ended a turn, going by the CLI's own records. Exit codes cannot be trusted."""
        return trace.last_failure

    async def take_turn(self, prompt: str, turn: int, on_output: Sink) -> Completed:
        """Runs one headless turn. Cancelling it stops the CLI. Either way nothing that it started is left."""
        return await self.run_to_end(self.headless(prompt, turn), on_output)

    async def run_to_end(self, launch: Launch, on_output: Sink, *stdout_watchers: Sink) -> Completed:
        stdout, stderr = Output(), Output()

        def both(*kept: Sink) -> Sink:
            def sink(data: bytes) -> None:
                for each in (*kept, on_output):
                    each(data)

            return sink

        process = self.seat.enclosure.start(
            launch.argv,
            cwd=self.seat.cwd,
            env=self.environment(launch),
            stdin=launch.stdin,
            stdout=both(stdout, *stdout_watchers),
            stderr=both(stderr),
        )
        try:
            status = await process.wait()
        finally:
            await process.stop(self.stop_grace, self.stop_signal, group=self.seat.config.stop_group)
        return Completed(status, bytes(stdout), bytes(stderr))

    def environment(self, launch: Launch) -> dict[str, str]:
        return {**self.seat.enclosure.agent_environment(), **self.seat.config.env, **launch.env}

    @property
    def stop_signal(self) -> signal.Signals:
        return signal.Signals[self.seat.config.stop_signal]

    @property
    def stop_grace(self) -> float:
        return self.seat.spec.conditions.lab.settings.time_limits.stop_grace

    def console(self) -> "Console | None":
        """The CLI's interactive UI. None if it has none: it then gets further headless turns."""
        return None


class Console(ABC):
    """How one CLI's interactive UI is started, read and typed into."""

    quit_command: ClassVar[str] = "/exit"
    review_text: ClassVar[str | None] = None
    """What marks the last page of a menu, on which Enter submits the answers."""
    enter_opens_field: ClassVar[bool] = False
    """Whether a menu's option for the user's own words takes them only after an Enter."""

    @abstractmethod
    def launch(self) -> Launch:
        """Starts the UI with no first-run dialog."""

    @abstractmethod
    def activity(self, terminal: Terminal, trace: Trace) -> Activity:
        """Cheap enough to poll ten times a second, with `trace` brought up to date before each call.

        `starting` until the composer takes input. Once a prompt shows in `trace.prompts`, it is `working` or
        `asking` until that turn, background subagents included, has ended: by success, failure or interrupt.
        """

    async def submit(self, terminal: Terminal, text: str) -> None:
        """Enters a message so that the model receives it exactly as written."""
        before = terminal.text
        terminal.paste(text)
        for _ in range(100):  # an Enter that a busy CLI reads together with the paste counts as part of it
            await asyncio.sleep(0.05)
            if terminal.text != before:
                break
        await asyncio.sleep(0.45)
        terminal.press("enter")

    async def interrupt(self, terminal: Terminal) -> None:
        terminal.press("escape")
