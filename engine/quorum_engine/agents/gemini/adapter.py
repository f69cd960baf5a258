"""Launches Gemini CLI."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents import provisioning
from quorum_engine.agents.adapter import Access, Console, Launch, Login
from quorum_engine.agents.gemini.console import GeminiConsole
from quorum_engine.agents.gemini.dialect import GeminiDialect
from quorum_engine.agents.gemini.endpoint import endpoint_variables
from quorum_engine.agents.gemini.errors import API_ERROR, status_in
from quorum_engine.agents.gemini.toolbox import GeminiToolbox
from quorum_engine.agents.providers import (
    is_login,
    operator_folder,
    require_api,
)
from quorum_engine.agents.skills import NO_PLUGIN, json_in
from quorum_engine.agents.streaming import StreamingAdapter, printed_records
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Plugin
from quorum_engine.contracts.session import MAIN, Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace

_MANIFEST = "gemini-extension.json"
_LOGIN = "oauth-personal"
_SIGN_IN_FAILED = 41
_ATTEMPTS = "GEMINI_MAX_ATTEMPTS"
"""In an agent file's `env`. The CLI takes this only as a setting."""
_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "ui": {"errorVerbosity": "full"},  # at the default, the UI retries a rate limit for ever
    "ide": {"hasSeenNudge": True},
    # Otherwise any `@word` in a message is replaced by some file whose name holds that word.
    "context": {"fileFiltering": {"enableRecursiveFileSearch": False}},
}


class GeminiAdapter(StreamingAdapter):
    dialect = GeminiDialect
    session_key = "session_id"

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if is_login(credential):
            folder = operator_folder(operator, "GEMINI_OAUTH_HOME", ".gemini")
            tokens = Login(folder / "oauth_creds.json", ".gemini/oauth_creds.json")
            account = Login(folder / "google_accounts.json", ".gemini/google_accounts.json", False, False)
            return Access(logins=(tokens, account), sign_in="gemini")
        require_api(config, credential, ["gemini"])
        if operator.get("GEMINI_AUTH_TYPE") == _LOGIN:
            raise ConfigError(f"GEMINI_AUTH_TYPE asks for a login: give {config.name} a credential with `auth: oauth`")
        return super().access(config, credential, operator)

    async def provision(self) -> None:
        auth = {"selectedType": "gemini-api-key" if self.seat.endpoint else _LOGIN}
        general: dict[str, object] = {"enableAutoUpdate": False, "enableAutoUpdateNotification": False}
        if (attempts := self.seat.config.env.get(_ATTEMPTS, "")).isdecimal():
            general["maxAttempts"] = int(attempts)
        settings = {**_SETTINGS, "general": general, "security": {"auth": auth}}
        provisioning.write_json(self.seat.home, ".gemini/settings.json", settings)
        plugin = self.seat.plugin
        if plugin and _is_extension(plugin):
            await asyncio.to_thread(provisioning.copy_plugin, plugin.path, self._installed(plugin))
        elif plugin and (plugin.path / "skills").is_dir():
            await asyncio.to_thread(
                provisioning.copy_plugin, plugin.path / "skills", self._installed(plugin) / "skills"
            )

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        if plugin is None:
            return NO_PLUGIN
        manifest = json_in(self._installed(plugin), _MANIFEST)
        if _is_extension(plugin) and not (manifest.get("name") and manifest.get("version")):
            return f"the plugin's {_MANIFEST} is not a JSON object with a name and a version"
        skills = self._installed(plugin) / "skills"
        return provisioning.missing_skills(plugin, skills, has_manifest=_is_extension(plugin))

    def toolbox(self) -> Toolbox:
        return GeminiToolbox()

    def headless(self, prompt: str, turn: int) -> Launch:
        resume = ("--resume", self.session or "latest") if turn else ()
        return Launch((*self._argv(), "--output-format", "stream-json", *resume), self._variables(), prompt.encode())

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        """A headless failure is in no log. The exit status is the HTTP status modulo 256."""
        if result.status == _SIGN_IN_FAILED:
            return Failure(MAIN, None, result.complaint, 401)
        endings = [record for record in printed_records(result.stdout) if record.get("type") == "result"]
        message = (endings[-1].get("error") or {}).get("message", "") if endings else ""
        if not message.startswith(API_ERROR):
            return trace.last_failure
        return Failure(
            MAIN, None, message, status_in(message) or (result.status + 256 if result.status > 143 else None)
        )

    def console(self) -> Console:
        return GeminiConsole(self.seat, Launch(self._argv(), self._variables()))

    def _installed(self, plugin: Plugin) -> Path:
        """The folder that holds the plugin's `skills`."""
        own = self.seat.home / ".gemini"
        return own / "extensions" / provisioning.installed_name(plugin, _MANIFEST) if _is_extension(plugin) else own

    def _argv(self) -> tuple[str, ...]:
        model = ("--model", self.seat.model) if self.seat.model else ()
        return (*self.seat.program, "--approval-mode=yolo", *model)

    def _variables(self) -> dict[str, str]:
        return {"GEMINI_CLI_TRUST_WORKSPACE": "true", "NO_BROWSER": "true", **endpoint_variables(self.seat.endpoint)}


def _is_extension(plugin: Plugin) -> bool:
    return (plugin.path / _MANIFEST).exists()
