"""Launches Pi.

A key works on all four wire APIs, and a Bedrock bearer token through Pi's own Bedrock provider. A login needs the
credential's `provider`; its `auth.json` comes from $PI_OAUTH_HOME/agent (`~/.pi/agent`), and the agent can read every
provider's entry in it. Logins and Bedrock have never run against the real services.

A model that is in Pi's catalogue keeps its limits and its reasoning setting. Any other gets Pi's defaults: 128,000
tokens of context, and no reasoning unless `compat.thinking_format` is set. Pi sends no `tool_choice`.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents import providers
from quorum_engine.agents.adapter import Access, Adapter, Console, Endpoint, Launch, Login
from quorum_engine.agents.pi.console import PiConsole
from quorum_engine.agents.pi.dialect import PiDialect
from quorum_engine.agents.pi.toolbox import PiToolbox
from quorum_engine.agents.provisioning import write_file, write_json
from quorum_engine.agents.skills import NO_PLUGIN, json_in, skills_of
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.session import Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace

_FOLDER = ".pi/agent"
_EXTENSION = f"{_FOLDER}/quorum-activity.js"
_CUSTOM = "quorum"
_APIS: dict[Api, str] = {
    "openai-chat": "openai-completions",
    "openai-responses": "openai-responses",
    "anthropic": "anthropic-messages",
    "gemini": "google-generative-ai",
}
_QUIET = {"PI_OFFLINE": "1", "PI_TELEMETRY": "0"}
_RESOURCES = ("skills", "extensions", "prompts")
_SIGNED_OUT = re.compile(r"^(Error: )?(No API key (found )?for|Authentication failed for|OAuth refresh failed)")
_LONGEST_ARGUMENT = 100_000


class PiAdapter(Adapter):
    dialect = PiDialect

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        source = providers.operator_folder(operator, "PI_OAUTH_HOME", ".pi") / "agent/auth.json"
        return providers.catalogue_access(config, credential, Login(source, f"{_FOLDER}/auth.json"))

    async def provision(self) -> None:
        seat, credential = self.seat, self.seat.arm.credential
        write_json(seat.home, f"{_FOLDER}/settings.json", self._settings())
        write_file(seat.home, _EXTENSION, Path(__file__).with_name("activity.js").read_bytes())
        if seat.endpoint and credential and self._provider != providers.BEDROCK:
            self._declare(_provider_entry(credential, seat.endpoint, await self._is_catalogued()))
        elif credential and credential.base_url:
            self._declare({"baseUrl": credential.base_url})

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        if plugin is None:
            return NO_PLUGIN
        listed = json_in(self.seat.home, f"{_FOLDER}/settings.json").get("packages")
        if not isinstance(listed, list) or str(plugin.path) not in listed:
            return f"{_FOLDER}/settings.json does not list the plugin"
        manifest = json_in(plugin.path, "package.json").get("pi")
        if not isinstance(manifest, dict):
            found = any((plugin.path / kind).is_dir() for kind in _RESOURCES)
            return None if found else "the plugin has no `pi` key in package.json, and no skills/NAME/SKILL.md"
        named = [path for kind in _RESOURCES for path in manifest.get(kind) or () if not re.search("[*?!]", path)]
        lost = [path for path in named if not (plugin.path / path).exists()]
        return f"the plugin's package.json names {', '.join(lost)}, which it does not hold" if lost else None

    def toolbox(self) -> Toolbox:
        return PiToolbox((self.seat.plugin.path if self.seat.plugin else self.seat.home / _FOLDER) / "skills")

    def headless(self, prompt: str, turn: int) -> Launch:
        """Pi trims stdin and appends the first argument to it, but takes an argument that starts with @ for a file."""
        fits = prompt[:1].isspace() and len(prompt.encode()) < _LONGEST_ARGUMENT
        piped = "" if fits else prompt.rstrip()
        rest = filter(None, [prompt[len(piped) :]])
        return Launch((*self._argv(), "--print", "--", *rest), self._variables(), piped.encode())

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        return trace.last_failure or providers.refusal_to_start(result, trace, _SIGNED_OUT)

    def console(self) -> Console:
        extension = self.seat.home / _EXTENSION
        return PiConsole(self.seat, Launch((*self._argv(), "--extension", str(extension)), self._variables()))

    @property
    def _provider(self) -> str:
        credential = self.seat.arm.credential
        return (credential and providers.provider_name(credential)) or _CUSTOM

    def _settings(self) -> dict[str, object]:
        plugin = self.seat.plugin
        if plugin is None:
            return {}
        manifest = json_in(plugin.path, "package.json").get("pi")
        unlisted = isinstance(manifest, dict) and "skills" not in manifest and skills_of(plugin)
        return {"packages": [str(plugin.path)], "skills": [str(plugin.path / "skills")] if unlisted else []}

    def _declare(self, entry: dict[str, object]) -> None:
        write_json(self.seat.home, f"{_FOLDER}/models.json", {"providers": {self._provider: entry}})

    async def _is_catalogued(self) -> bool:
        """Pi takes `--model` as a pattern, so a model that it does not list under that very name must be defined."""
        seat = self.seat
        if self._provider == _CUSTOM or seat.model is None:
            return False
        self._declare({"apiKey": "unused"})  # only a provider with a key is listed
        argv = (seat.program[0], "--no-extensions", "--list-models", seat.model)
        listed = await seat.enclosure.run(argv, cwd=seat.home, env=self.environment(Launch(argv, _QUIET)), timeout=120)
        return any(line.split()[:2] == [self._provider, seat.model] for line in listed.text.splitlines())

    def _argv(self) -> tuple[str, ...]:
        seat = self.seat
        provider = ("--provider", self._provider) if seat.arm.credential else ()
        model = ("--model", seat.model) if seat.model else ()
        return (*seat.program, "--approve", "--session-id", seat.session_id, *provider, *model)

    def _variables(self) -> dict[str, str]:
        return {**_QUIET, **providers.key_variables(self.seat)}


def _provider_entry(credential: Credential, endpoint: Endpoint, catalogued: bool) -> dict[str, object]:
    compat = {"thinkingFormat": credential.compat.thinking_format, "maxTokensField": credential.compat.max_tokens_field}
    entry: dict[str, object] = {
        "baseUrl": providers.base_url(endpoint) + ("/v1beta" if endpoint.api == "gemini" else ""),
        "apiKey": f"${providers.KEY_VARIABLE}",
        "api": _APIS[endpoint.api],
        "compat": {key: value for key, value in compat.items() if value and endpoint.api == "openai-chat"},
    }
    if not catalogued:
        entry["models"] = [{"id": credential.model, "reasoning": credential.compat.thinking_format is not None}]
    return entry
