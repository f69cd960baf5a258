"""Launches Antigravity."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path

import orjson

from quorum_engine.agents import provisioning
from quorum_engine.agents.adapter import Access, Console, Launch, Login
from quorum_engine.agents.antigravity.console import AntigravityConsole
from quorum_engine.agents.antigravity.dialect import AntigravityDialect, status_in
from quorum_engine.agents.antigravity.toolbox import AntigravityToolbox
from quorum_engine.agents.gemini.endpoint import endpoint_variables
from quorum_engine.agents.providers import (
    is_login,
    operator_folder,
    refusal_to_start,
    require_api,
)
from quorum_engine.agents.skills import NO_PLUGIN, json_in
from quorum_engine.agents.streaming import StreamingAdapter
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.run import Plugin
from quorum_engine.contracts.session import MAIN, Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.records import parse_record
from quorum_engine.trace.trace import Trace

_OWN = ".gemini/antigravity-cli"
_TOKEN = "antigravity-cli/antigravity-oauth-token"
_MANIFEST = "plugin.json"
_SIGNED_OUT = re.compile(r"authentication required|not (?:signed|logged) in", re.IGNORECASE)
_ERROR_LINE = "AGY_ERROR:"
_PLACEHOLDER_MODEL = "gemini-code-assist"
"""Stands for whichever model the CLI picks."""
_ONBOARDED = dict.fromkeys(("onboardingComplete", "consumerOnboardingComplete", "enterpriseOnboardingComplete"), True)


class AntigravityAdapter(StreamingAdapter):
    dialect = AntigravityDialect
    session_key = "conversation_id"

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if is_login(credential):
            folder = operator_folder(operator, "AGY_OAUTH_HOME", ".gemini")
            return Access(logins=(Login(folder / _TOKEN, f".gemini/{_TOKEN}"),), sign_in="agy")
        require_api(config, credential, ["gemini"])
        return super().access(config, credential, operator)

    async def provision(self) -> None:
        provisioning.write_json(self.seat.home, f"{_OWN}/cache/onboarding.json", _ONBOARDED)
        self.prepare()
        if self.seat.plugin:
            await self._install(self.seat.plugin)

    def prepare(self) -> None:
        settings = json_in(self.seat.home, f"{_OWN}/settings.json")
        settings["trustedWorkspaces"] = [str(self.seat.cwd)]
        if self.seat.endpoint:
            settings["modelProvider"] = "gemini"
        provisioning.write_json(self.seat.home, f"{_OWN}/settings.json", settings)

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        if plugin is None:
            return NO_PLUGIN
        if not json_in(self._installed(plugin), _MANIFEST).get("name"):
            return f"the installed plugin has no {_MANIFEST} with a name"
        has_manifest = (plugin.path / _MANIFEST).exists()
        return provisioning.missing_skills(plugin, self._installed(plugin) / "skills", has_manifest=has_manifest)

    def toolbox(self) -> Toolbox:
        plugin = self.seat.plugin
        return AntigravityToolbox(self._installed(plugin) / "skills" if plugin else Path(".agents/skills"))

    def headless(self, prompt: str, turn: int) -> Launch:
        resume = () if not turn else ("--conversation", self.session) if self.session else ("--continue",)
        argv = (*self._argv(), "--input-format", "stream-json", "--output-format", "stream-json", *resume)
        message = orjson.dumps({"event": "user", "message": {"content": prompt}}, option=orjson.OPT_APPEND_NEWLINE)
        return Launch(argv, self._variables(), message)

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        lines = result.stderr.decode(errors="replace").splitlines()
        stated = [line.removeprefix(_ERROR_LINE).strip() for line in lines if line.startswith(_ERROR_LINE)]
        if stated and not result.ok:
            error = parse_record(stated[-1]) or {}
            message = str(error.get("short_error") or stated[-1])
            status = error.get("error_code") if error.get("code_kind") == "http" else None
            return Failure(MAIN, None, message, status or status_in(f"{message} {error.get('status')}"))
        return trace.last_failure or refusal_to_start(result, trace, _SIGNED_OUT)

    def console(self) -> Console:
        return AntigravityConsole(self.seat, Launch(self._argv(), self._variables()))

    async def _install(self, plugin: Plugin) -> None:
        seat, source = self.seat, plugin.path
        if not (source / _MANIFEST).exists():
            source = seat.home / ".tmp" / self._installed(plugin).name
            await asyncio.to_thread(provisioning.copy_plugin, plugin.path, source)
            provisioning.write_json(source, _MANIFEST, {"name": source.name})
        launch = Launch((seat.program[0], "plugin", "install", str(source)), self._variables())
        result = await seat.enclosure.run(launch.argv, cwd=seat.home, env=self.environment(launch), timeout=120)
        if not result.ok:
            raise RunError("setup", "setup-failed", f"`agy plugin install` failed: {result.complaint}")

    def _installed(self, plugin: Plugin) -> Path:
        return self.seat.home / ".gemini/config/plugins" / provisioning.installed_name(plugin, _MANIFEST)

    def _argv(self) -> tuple[str, ...]:
        model = self.seat.model
        chosen = ("--model", model) if model and model != _PLACEHOLDER_MODEL else ()
        return (*self.seat.program, "--dangerously-skip-permissions", *chosen)

    def _variables(self) -> dict[str, str]:
        return {"AGY_CLI_DISABLE_AUTO_UPDATE": "true", **endpoint_variables(self.seat.endpoint)}
