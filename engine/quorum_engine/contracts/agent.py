"""`coding_agents/NAME.yaml`."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.credential import Api


class AgentConfig(Shape):
    name: str = Field(description="Equals the file's stem.")
    runtime_family: str = Field(description="Selects the adapter. Defaults to the name.")
    binary: str | None = Field(default=None, description="The executable to start.")
    command: tuple[str, ...] = Field(default=(), description="The argv of a `command` agent.")
    args: tuple[str, ...] = Field(default=(), description="Added to the CLI's command line.")
    env: dict[str, str] = Field(default={}, description="Added to the CLI's environment.")
    home_config_subdir: str = Field(default=".", description="The CLI's configuration folder, relative to its home.")
    session_log_dir: str | None = Field(default=None, description="Where logs appear; $QUORUM_AGENT_HOME is the home.")
    session_log_glob: str = Field(default="**/*.jsonl", description="Which files under session_log_dir are logs.")
    normalizer: str | None = Field(default=None, description="The family whose log dialect the CLI writes.")
    required_env: tuple[str, ...] = Field(default=(), description="Variables that must be set before a run.")
    max_time: str = Field(default="10m", description="The time limit, unless the story sets one.")
    os_support: tuple[str, ...] = ("linux",)
    default_credential: str | None = None
    model: str | None = Field(default=None, description="Used only when there is no credential.")
    project_prompt: Path | None = Field(default=None, description="Extra instructions for the QA agent.")
    pin_cli_version: str | None = Field(default=None, description="Must occur in the first line of `binary --version`.")
    apis: tuple[Api, ...] = Field(default=(), description="The wire APIs that the CLI speaks, its own first.")
    api_key_env: str | None = Field(default=None, description="The key's variable when the credential names none.")
    instructions_file: str | None = Field(
        default=None, description="The project file that inject-user-preference extends."
    )
    install: str | None = Field(default=None, description="The command that installs the CLI.")
    stop_signal: Literal["SIGINT", "SIGTERM"] = "SIGINT"
    stop_group: bool = Field(
        default=False, description="Whether the stop signal goes to the CLI's whole process group."
    )
