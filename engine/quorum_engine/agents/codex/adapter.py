"""Launches Codex."""

import asyncio
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import tomli_w

from quorum_engine.agents import provisioning
from quorum_engine.agents.adapter import Access, Console, Launch, Login
from quorum_engine.agents.codex import config as settings
from quorum_engine.agents.codex.console import CodexConsole
from quorum_engine.agents.codex.dialect import CodexDialect
from quorum_engine.agents.codex.errors import failure
from quorum_engine.agents.codex.toolbox import CodexToolbox
from quorum_engine.agents.providers import (
    is_login,
    operator_folder,
    require_api,
)
from quorum_engine.agents.skills import NO_PLUGIN, json_in
from quorum_engine.agents.streaming import StreamingAdapter, printed_records
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import RunError
from quorum_engine.contracts.session import MAIN, Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace

_CONFIG = ".codex/config.toml"
_MANIFEST = ".codex-plugin/plugin.json"
_MARKET = "debug"
_UNATTENDED = "--dangerously-bypass-approvals-and-sandbox"
_TRUST_HOOKS = "--dangerously-bypass-hook-trust"
_NO_DAEMON = "--no-daemon"


class CodexAdapter(StreamingAdapter):
    dialect = CodexDialect
    session_key = "thread_id"
    _help = ""

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if is_login(credential):
            folder = operator_folder(operator, "CODEX_AUTH_HOME", operator.get("CODEX_HOME") or ".codex")
            return Access(logins=(Login(folder / "auth.json", ".codex/auth.json"),), sign_in="codex login")
        require_api(config, credential, ("openai-responses", "mantle"))
        if credential.api == "mantle":
            return Access((credential.api_key_env or settings.BEDROCK_KEY_VARIABLE,))
        return super().access(config, credential, operator)

    async def provision(self) -> None:
        seat = self.seat
        self._write_config(settings.build(seat, self._plugin_id))
        if seat.plugin:
            await asyncio.to_thread(provisioning.copy_plugin, seat.plugin.path, self._plugin_dir)
            if not (self._plugin_dir / _MANIFEST).exists():
                manifest = {"name": self._plugin_name, "skills": "./skills/", "hooks": {}}
                provisioning.write_json(self._plugin_dir, _MANIFEST, manifest)
        # An older version refuses the flags that it does not list.
        argv, env = (seat.program[0], "--help"), self.environment(Launch(()))
        self._help = (await seat.enclosure.run(argv, cwd=seat.home, env=env, timeout=60)).text
        if seat.plugin and "Commands:" in self._help and "plugin" not in self._help:
            raise RunError("setup", "setup-failed", "this version of Codex is too old to load a plugin")

    def prepare(self) -> None:
        folders = {self.seat.cwd, self.seat.cwd.resolve(), self.seat.enclosure.workdir}
        trust = {"projects": {str(folder): {"trust_level": "trusted"} for folder in folders}}
        self._write_config(settings.merged(self._read_config(), trust))

    def plugin_problem(self) -> str | None:
        plugin = self.seat.plugin
        if plugin is None:
            return NO_PLUGIN
        if not self._read_config().get("plugins", {}).get(self._plugin_id, {}).get("enabled"):
            return f"{_CONFIG} does not enable {self._plugin_id}"
        if not json_in(self._plugin_dir, _MANIFEST).get("name"):
            return f"the plugin's {_MANIFEST} is not a JSON object with a name"
        has_manifest = (plugin.path / _MANIFEST).exists()
        return provisioning.missing_skills(plugin, self._plugin_dir / "skills", has_manifest=has_manifest)

    def toolbox(self) -> Toolbox:
        return CodexToolbox(self._plugin_dir / "skills")

    def headless(self, prompt: str, turn: int) -> Launch:
        binary, *own = self.seat.program
        flags = ("--json", "--skip-git-repo-check", _UNATTENDED, *self._known(_TRUST_HOOKS))
        resume = ("resume", self.session or "--last") if turn else ()
        return Launch((binary, "exec", *own, *flags, *resume, "-"), self._variables(), prompt.encode())

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        """Older versions leave a failed turn out of their log, and every version prints it."""
        errors = [record["error"] for record in printed_records(result.stdout) if record.get("type") == "turn.failed"]
        return trace.last_failure or (failure(MAIN, None, errors[-1]) if errors else None)

    def console(self) -> Console:
        argv = (*self.seat.program, _UNATTENDED, *self._known(_TRUST_HOOKS, _NO_DAEMON))
        return CodexConsole(self.seat, Launch(argv, self._variables()))

    def _known(self, *flags: str) -> list[str]:
        return [flag for flag in flags if flag in self._help and flag not in self.seat.program]

    def _variables(self) -> dict[str, str]:
        variable = settings.BEDROCK_KEY_VARIABLE if settings.on_bedrock(self.seat) else settings.KEY_VARIABLE
        return {variable: self.seat.endpoint.key} if self.seat.endpoint else {}

    @cached_property
    def _plugin_name(self) -> str:
        return provisioning.installed_name(self.seat.plugin, _MANIFEST) if self.seat.plugin else ""

    @property
    def _plugin_id(self) -> str | None:
        return f"{self._plugin_name}@{_MARKET}" if self.seat.plugin else None

    @property
    def _plugin_dir(self) -> Path:
        return self.seat.home / ".codex/plugins/cache" / _MARKET / self._plugin_name / "local"

    def _read_config(self) -> settings.Table:
        with suppress(ValueError):
            return tomllib.loads((read_beneath(self.seat.home, _CONFIG) or b"").decode())
        return {}

    def _write_config(self, table: settings.Table) -> None:
        provisioning.write_file(self.seat.home, _CONFIG, tomli_w.dumps(table).encode())
