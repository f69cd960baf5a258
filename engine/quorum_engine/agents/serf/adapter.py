"""Launches Serf, or Evener as later versions are named. It has no interactive UI of its own."""

import shutil
from collections.abc import Mapping
from pathlib import PurePath

from quorum_engine.agents import provisioning
from quorum_engine.agents.adapter import Access, Adapter, Launch, Login
from quorum_engine.agents.providers import (
    base_url,
    is_login,
    operator_folder,
    provider_name,
    require_api,
)
from quorum_engine.agents.serf.dialect import SerfDialect
from quorum_engine.agents.serf.toolbox import SerfToolbox
from quorum_engine.agents.skills import NO_PLUGIN, json_in
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox import environ
from quorum_engine.sandbox.beneath import read_beneath, walk_beneath
from quorum_engine.trace.records import parse_record

_NAMES = ("evener", "serf")
_STATE = ".serf"
_MANIFEST = ".claude-plugin/plugin.json"
_LOGIN_PROVIDER = "openai-codex"
_PROVIDERS: dict[Api, str] = {
    "anthropic": "anthropic",
    "openai-responses": "openai",
    "openai-chat": "openai-compatible",
    "gemini": "google",
}
_API_VERSIONS = {"anthropic": "/v1", "google": "/v1beta"}
"""Evener wants these at the end of a base URL. Serf adds them itself."""


class SerfAdapter(Adapter):
    dialect = SerfDialect

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if is_login(credential):
            state = operator_folder(operator, "XDG_STATE_HOME", ".local/state")
            file = f"evener/auth/{credential.provider or _LOGIN_PROVIDER}.json"
            return Access(logins=(Login(state / file, f".local/state/{file}"),), sign_in="evener openai login")
        require_api(config, credential, _PROVIDERS)
        return super().access(config, credential, operator)

    @classmethod
    def program(cls, config: AgentConfig, operator: Mapping[str, str]) -> str:
        """Either name stands for whichever is installed."""
        named, path = config.binary or config.name, environ.search_path(operator)
        choices = (named, *_NAMES) if named in _NAMES else ()
        return next((name for name in choices if shutil.which(name, path=path)), named)

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        if plugin is None:
            return NO_PLUGIN
        has_manifest = (plugin.path / _MANIFEST).exists()
        if has_manifest and not json_in(plugin.path, _MANIFEST).get("name"):
            return f"the plugin's {_MANIFEST} is not a JSON object with a name"
        return provisioning.missing_skills(plugin, plugin.path / "skills", has_manifest=has_manifest)

    def toolbox(self) -> Toolbox:
        return SerfToolbox()

    def headless(self, prompt: str, turn: int) -> Launch:
        seat = self.seat
        binary = self.program(seat.config, seat.enclosure.inherited)
        argv = [binary, *seat.program[1:], "--dir", str(seat.cwd), "--state-dir", str(seat.home / _STATE)]
        argv += ["--no-default-marketplaces", *self._plugin_flags(), *(self._resume_flags() if turn else ())]
        if seat.model:
            argv += ["--model", self._provider() + "/" + seat.model.removeprefix(self._provider() + "/")]
        return Launch(argv, self._variables(is_evener=PurePath(binary).name != "serf"), prompt.encode())

    def _provider(self) -> str:
        credential = self.seat.arm.credential
        if credential is None:
            return (self.seat.model or "").partition("/")[0]
        if self.seat.endpoint is None:
            return credential.provider or _LOGIN_PROVIDER
        if credential.model.startswith("openrouter/") or provider_name(credential) == "openrouter":
            return "openrouter"
        return _PROVIDERS[credential.api]

    def _variables(self, is_evener: bool) -> dict[str, str]:
        endpoint, provider = self.seat.endpoint, self._provider()
        if endpoint is None:
            return {}
        prefix = "GEMINI" if provider == "google" and not is_evener else provider.upper().replace("-", "_")
        url = base_url(endpoint) + (_API_VERSIONS.get(provider, "") if is_evener else "")
        default_suits = endpoint.url is None and provider != "openai-compatible"
        return {f"{prefix}_API_KEY": endpoint.key, **({} if default_suits else {f"{prefix}_BASE_URL": url})}

    def _plugin_flags(self) -> tuple[str, ...]:
        plugin = self.seat.plugin
        if plugin is None:
            return ()
        if (plugin.path / _MANIFEST).exists():
            return ("--plugin-dir", str(plugin.path))
        return ("--skills-dir", str(plugin.path / "skills"))

    def _resume_flags(self) -> tuple[str, ...]:
        """The newest session may be a subagent's, so the main one is named."""
        for path, _ in walk_beneath(self.seat.home, f"{_STATE}/sessions"):
            if path.endswith(".transcript.jsonl"):
                header = parse_record((read_beneath(self.seat.home, path, 1 << 20) or b"").partition(b"\n")[0]) or {}
                if header.get("session_id") and not header.get("parent_session_id"):
                    return (f"--resume={header['session_id']}",)
        return ("--resume-last",)
