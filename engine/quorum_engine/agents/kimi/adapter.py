"""Launches Kimi Code.

A key works on all four wire APIs. A login comes from `credentials/` under $KIMI_OAUTH_HOME (`~/.kimi-code`). It is for
api.kimi.com unless the credential's `base_url` is `https://api.kimi.ai/coding/v1`, and has never run against either.
Kimi takes every model to have 262,144 tokens of context, and has no settings for a credential's `compat`.

Headless turns run in Kimi's `auto` mode, which refuses the question tool. The interactive UI can ask, but reports no
retries: there, time spent waiting on the provider is known only when the credential goes through the gateway.
"""

import re
import time
from collections.abc import Mapping

from quorum_engine.agents import providers
from quorum_engine.agents.adapter import Access, Console, Launch, Login, Seat
from quorum_engine.agents.kimi.console import KimiConsole
from quorum_engine.agents.kimi.dialect import KimiDialect
from quorum_engine.agents.kimi.login import SERVICE, login_config, login_file
from quorum_engine.agents.kimi.retries import RetryWatcher
from quorum_engine.agents.kimi.toolbox import KimiToolbox
from quorum_engine.agents.provisioning import write_file, write_json
from quorum_engine.agents.skills import json_in, link_skills, loading_problem, manifest_of
from quorum_engine.agents.streaming import StreamingAdapter
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.spawn import Completed, Sink
from quorum_engine.trace.trace import Trace

_FOLDER = ".kimi-code"
_REGISTER = f"{_FOLDER}/plugins/installed.json"
_MANIFESTS = ("kimi.plugin.json", ".kimi-plugin/plugin.json")
_OWN_HOSTS = ("api.kimi.com", "api.kimi.ai", "api.moonshot.ai", "api.moonshot.cn")
_TYPES: dict[Api, str] = {
    "openai-chat": "openai",
    "openai-responses": "openai_responses",
    "anthropic": "anthropic",
    "gemini": "google-genai",
}
_UNATTENDED = {
    "KIMI_DISABLE_TELEMETRY": "1",
    "KIMI_CODE_NO_AUTO_UPDATE": "1",
    "KIMI_CODE_TRUST_WORKSPACE": "1",
    "KIMI_CODE_DANGEROUS_COMMAND_GUARD": "0",
}
_SIGNED_OUT = re.compile(r"^error: .*\b(auth\.login_required|provider\.auth_error|has no credential configured)\b")


class KimiAdapter(StreamingAdapter):
    dialect = KimiDialect
    session_key = "session_id"

    def __init__(self, seat: Seat) -> None:
        super().__init__(seat)
        self._retries = RetryWatcher(seat.home)

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if providers.is_login(credential):
            source = providers.operator_folder(operator, "KIMI_OAUTH_HOME", _FOLDER) / login_file(credential)
            return Access(logins=(Login(source, f"{_FOLDER}/{login_file(credential)}"),), sign_in="kimi login")
        if credential.auth != "api-key":
            raise ConfigError(f"{config.name} takes a key or a login, not {credential.auth}")
        providers.require_api(config, credential, _TYPES)
        if not credential.base_url and not credential.api_key_env:  # a key of Kimi's would go to another vendor
            raise ConfigError(f"a key for {config.name} needs `base_url`, such as {SERVICE}")
        return super().access(config, credential, operator)

    async def provision(self) -> None:
        seat = self.seat
        if seat.arm.credential and seat.endpoint is None:
            write_file(seat.home, f"{_FOLDER}/config.toml", login_config(seat.arm.credential).encode())
        if seat.plugin and self._plugin_id:
            entry = {"id": self._plugin_id, "root": str(seat.plugin.path), "source": "local-path", "enabled": True}
            write_json(seat.home, _REGISTER, {"version": 1, "plugins": [{**entry, "installedAt": iso(time.time())}]})
        if seat.plugin and not self._declares_skills:
            link_skills(seat.plugin, seat.home / _FOLDER / "skills")

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        problem = loading_problem(plugin, self._manifest, self.seat.home / _FOLDER / "skills")
        if problem or plugin is None or self._manifest is None:
            return problem
        listed = json_in(self.seat.home, _REGISTER).get("plugins")
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict) and entry.get("root") == str(plugin.path) and entry.get("enabled"):
                return None
        return f"{_REGISTER} does not list the plugin as enabled"

    def toolbox(self) -> Toolbox:
        return KimiToolbox(self._plugin_id if self._declares_skills else None)

    def headless(self, prompt: str, turn: int) -> Launch:
        session = () if not turn else ("--session", self.session) if self.session else ("--continue",)
        argv = (*self.seat.program, *session, "--output-format", "stream-json", "--prompt", "--stdin")
        return Launch(argv, self._variables(), prompt.encode())

    async def run_to_end(self, launch: Launch, on_output: Sink, *stdout_watchers: Sink) -> Completed:
        return await super().run_to_end(launch, on_output, self._retries, *stdout_watchers)

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        return trace.last_failure or providers.refusal_to_start(result, trace, _SIGNED_OUT)

    def console(self) -> Console:
        return KimiConsole(self.seat, Launch((*self.seat.program, "--yolo"), self._variables()))

    @property
    def _manifest(self) -> str | None:
        return manifest_of(self.seat.plugin, _MANIFESTS)

    def _declared(self, key: str) -> object:
        plugin, manifest = self.seat.plugin, self._manifest
        return json_in(plugin.path, manifest).get(key) if plugin and manifest else None

    @property
    def _plugin_id(self) -> str | None:
        name = self._declared("name")
        return (name.strip().lower() or None) if isinstance(name, str) else None

    @property
    def _declares_skills(self) -> bool:
        return bool(self._plugin_id and self._declared("skills"))

    def _variables(self) -> dict[str, str]:
        credential, endpoint = self.seat.arm.credential, self.seat.endpoint
        if credential is None or endpoint is None:
            return dict(_UNATTENDED)
        is_own = endpoint.api == "openai-chat" and providers.real_host(credential) in _OWN_HOSTS
        return {
            **_UNATTENDED,
            "KIMI_MODEL_NAME": credential.model,
            "KIMI_MODEL_PROVIDER_TYPE": "kimi" if is_own else _TYPES[endpoint.api],
            "KIMI_MODEL_BASE_URL": providers.base_url(endpoint),
            "KIMI_MODEL_API_KEY": endpoint.key,
        }
