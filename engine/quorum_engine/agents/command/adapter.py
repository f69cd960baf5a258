"""Runs the `command` of an agent's file once for each turn."""

import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

from quorum_engine.agents.adapter import Access, Adapter, Launch
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.sandbox.toolchain import installation_of

_PLACEHOLDER = re.compile(r"\{prompt(_file)?\}")
_LONGEST_ARGUMENT = 128 << 10
_SDK_VARIABLES = {
    "anthropic": ("ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"),
    "openai-chat": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "openai-responses": ("OPENAI_BASE_URL", "OPENAI_API_KEY"),
    "gemini": ("GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"),
}


class CommandAdapter(Adapter):
    needs_credential = False

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if credential.auth != "api-key" or credential.api not in _SDK_VARIABLES:
            raise ConfigError(
                f"{config.name} is a command agent: it takes only an api-key credential for {', '.join(_SDK_VARIABLES)}"
            )
        return Access((credential.api_key_env or config.api_key_env or _SDK_VARIABLES[credential.api][1],))

    @classmethod
    def program(cls, config: AgentConfig, operator: Mapping[str, str]) -> str | None:
        return config.command[0]

    def prepare(self) -> None:
        enclosure = self.seat.enclosure
        scenario, lab = self.seat.spec.scenario.path.resolve(), self.seat.spec.conditions.lab.root.resolve()
        for path in self._named_paths():
            real = path.resolve()
            is_secret = real.is_relative_to(scenario) or scenario.is_relative_to(real) or lab.is_relative_to(real)
            if real.exists() and not is_secret and not enclosure.shows(path):
                enclosure.expose(path)

    def headless(self, prompt: str, turn: int) -> Launch:
        words = self.seat.arm.words
        argv = [_PLACEHOLDER.sub(lambda found: self._file(prompt) if found[1] else prompt, word) for word in words]
        if any("\0" in word or len(word.encode()) >= _LONGEST_ARGUMENT for word in argv):
            problem = "the turn's text cannot be a command-line argument; use {prompt_file} or standard input"
            raise RunError("setup", "setup-failed", f"{self.seat.config.name}.yaml: command: {problem}")
        on_stdin = not any(map(_PLACEHOLDER.search, words))
        return Launch(argv, {**self._variables(), "QUORUM_TURN": str(turn + 1)}, prompt.encode() if on_stdin else None)

    def _named_paths(self) -> Iterator[Path]:
        for position, word in enumerate(self.seat.arm.words):
            if word.startswith("/") and os.path.isfile(word):
                yield from (Path(word), Path(word).resolve())
                for program in {Path(word), Path(word).resolve()} if position == 0 else ():
                    yield from installation_of(program, Path.home())

    def _file(self, prompt: str) -> str:
        with tempfile.NamedTemporaryFile(dir=self.seat.home, prefix=".prompt-", suffix=".md", delete=False) as file:
            file.write(prompt.encode())
        return file.name

    def _variables(self) -> dict[str, str]:
        seat = self.seat
        variables = {
            "QUORUM_AGENT_HOME": str(seat.home),
            "QUORUM_PLUGIN_DIR": str(seat.plugin.path) if seat.plugin else None,
            "QUORUM_MODEL": seat.model,
        }
        if seat.endpoint and seat.arm.credential:
            url_variable, key_variable = _SDK_VARIABLES[seat.endpoint.api]
            own_variable = seat.arm.credential.api_key_env or seat.config.api_key_env or key_variable
            variables[url_variable] = seat.endpoint.url
            variables[key_variable] = variables[own_variable] = seat.endpoint.key
        return {name: value for name, value in variables.items() if value}
