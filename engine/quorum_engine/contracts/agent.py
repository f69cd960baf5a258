"""`coding_agents/NAME.yaml`."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.credential import Api, Text, Variable


class AgentConfig(Shape):
    """A CLI under test. What it leaves out comes from the bundled file of its family."""

    name: str = Field(description="Equals the file's stem.")
    runtime_family: Text = Field(description="Selects the adapter. Defaults to the name.")
    binary: Text | None = Field(default=None, description="The executable to start.")
    command: tuple[str, ...] = Field(default=(), description="The argv of a `command` agent.")
    args: tuple[str, ...] = Field(default=(), description="Added to the CLI's command line.")
    env: dict[str, str] = Field(default={}, description="Added to the CLI's environment.")
    home_config_subdir: str = Field(default=".", description="The CLI's configuration folder, relative to its home.")
    session_log_dir: str | None = Field(default=None, description="Where logs appear; $QUORUM_AGENT_HOME is the home.")
    session_log_glob: str = Field(default="**/*.jsonl", description="Which files under session_log_dir are logs.")
    normalizer: str | None = Field(default=None, description="The family whose log dialect the CLI writes.")
    required_env: tuple[Variable, ...] = Field(default=(), description="Variables that must be set before a run.")
    max_time: str = Field(default="10m", description="The time limit, unless the story sets one.")
    os_support: tuple[str, ...] = Field(default=("linux",), description="`linux` stands for this host, macOS too.")
    default_credential: Text | None = Field(default=None, description="Used when a run names no credential.")
    model: Text | None = Field(default=None, description="Used only when there is no credential.")
    project_prompt: Path | None = Field(default=None, description="Extra instructions for the QA agent.")
    pin_cli_version: Text | None = Field(
        default=None, description="Must occur in the first line of `binary --version`."
    )
    apis: tuple[Api, ...] = Field(default=(), description="The wire APIs that the CLI speaks, its own first.")
    api_key_env: Variable | None = Field(default=None, description="The key's variable when the credential names none.")
    instructions_file: str | None = Field(
        default=None, description="The project file that inject-user-preference extends."
    )
    install: str | None = Field(default=None, description="The command that installs the CLI.")
    stop_signal: Literal["SIGINT", "SIGTERM"] = Field(default="SIGINT", description="What asks the CLI to stop.")
    stop_group: bool = Field(
        default=False, description="Whether the stop signal goes to the CLI's whole process group."
    )

    @field_validator("home_config_subdir", "instructions_file")
    @classmethod
    def _stays_inside(cls, path: str | None) -> str | None:
        if path is not None and (path.startswith(("/", "~")) or ".." in path.split("/")):
            raise ValueError("must be a relative path without `..`")
        return path

    @field_validator("env")
    @classmethod
    def _can_be_exported(cls, env: dict[str, str]) -> dict[str, str]:
        if any(not name or "=" in name or "\0" in name + value for name, value in env.items()):
            raise ValueError("must be `NAME: value` lines")
        return env

    @model_validator(mode="after")
    def _has_command(self) -> Self:
        if self.runtime_family == "command" and not (self.command and self.command[0].strip()):
            raise ValueError("`runtime_family: command` needs `command: [program, argument, ...]`")
        return self
