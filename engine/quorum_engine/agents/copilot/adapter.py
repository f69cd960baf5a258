"""Launches GitHub Copilot CLI.

An `oauth` or `subscription` credential takes a fine-grained token with the Copilot Requests permission from
$COPILOT_GITHUB_TOKEN, or from the credential's own `api_key_env`, and never the operator's general GitHub token. Its
`base_url` is not used, and it has never run against GitHub. GitHub's MCP servers are off, so the model cannot act on
the account through them.

A key works on the two OpenAI APIs and on Anthropic's. Copilot has no settings for a credential's `compat`.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents import providers
from quorum_engine.agents.adapter import Access, Adapter, Console, Launch
from quorum_engine.agents.copilot.console import STOP_HOOK, CopilotConsole
from quorum_engine.agents.copilot.dialect import CopilotDialect
from quorum_engine.agents.copilot.installation import real_program, unpacked
from quorum_engine.agents.copilot.toolbox import CopilotToolbox
from quorum_engine.agents.provisioning import write_json
from quorum_engine.agents.skills import link_skills, loading_problem, manifest_of
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Api, Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import Failure
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.sandbox.spawn import Completed
from quorum_engine.trace.trace import Trace

_FOLDER = ".copilot"
_TOKEN = "COPILOT_GITHUB_TOKEN"
_WIRES: dict[Api, dict[str, str]] = {
    "openai-chat": {"COPILOT_PROVIDER_TYPE": "openai"},
    "openai-responses": {"COPILOT_PROVIDER_TYPE": "openai", "COPILOT_PROVIDER_WIRE_API": "responses"},
    "anthropic": {"COPILOT_PROVIDER_TYPE": "anthropic"},
}
_MANIFESTS = (".plugin/plugin.json", "plugin.json", ".github/plugin/plugin.json", ".claude-plugin/plugin.json")
_FLAGS = (
    "--allow-all",
    "--no-auto-update",
    "--log-level=error",  # by default it writes megabytes a minute
    "--disable-builtin-mcps",
    "--no-remote-export",
    f"--secret-env-vars={_TOKEN}",
)
_SIGNED_OUT = re.compile(r"^Error: (No authentication information|Authentication (failed|token)|Classic Personal)")


class CopilotAdapter(Adapter):
    dialect = CopilotDialect
    _cache: Path

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if providers.is_login(credential):
            return Access((credential.api_key_env or _TOKEN,))
        if credential.auth != "api-key":
            raise ConfigError(f"{config.name} takes a key or a GitHub token, not {credential.auth}")
        providers.require_api(config, credential, _WIRES)
        return super().access(config, credential, operator)

    async def provision(self) -> None:
        seat, folder = self.seat, self.seat.home / _FOLDER
        self._cache = await unpacked(seat)
        seat.enclosure.expose(self._cache)
        write_json(seat.home, f"{_FOLDER}/hooks/quorum.json", STOP_HOOK)
        write_json(seat.home, f"{_FOLDER}/settings.json", {"banner": "never", "memory": False})
        if seat.plugin and not self._manifest:
            link_skills(seat.plugin, folder / "skills")

    def plugin_problem(self) -> str | None:
        return loading_problem(self.seat.plugin, self._manifest, self.seat.home / _FOLDER / "skills")

    def toolbox(self) -> Toolbox:
        return CopilotToolbox()

    def headless(self, prompt: str, turn: int) -> Launch:
        """Copilot logs white space at the end of a prompt but never sends it, so the log would mislead."""
        return Launch((*self._argv(), "--no-ask-user"), self._variables(), prompt.rstrip().encode())

    def diagnose(self, result: Completed, trace: Trace) -> Failure | None:
        return trace.last_failure or providers.refusal_to_start(result, trace, _SIGNED_OUT)

    def console(self) -> Console:
        return CopilotConsole(self.seat, Launch(self._argv(), self._variables()))

    @property
    def _manifest(self) -> str | None:
        return manifest_of(self.seat.plugin, _MANIFESTS)

    def _argv(self) -> tuple[str, ...]:
        seat = self.seat
        plugin = ("--plugin-dir", str(seat.plugin.path)) if seat.plugin and self._manifest else ()
        model = ("--model", seat.model) if seat.model else ()
        return (str(real_program(seat)), *seat.program[1:], *_FLAGS, "--session-id", seat.session_id, *model, *plugin)

    def _variables(self) -> dict[str, str]:
        seat = self.seat
        credential, endpoint = seat.arm.credential, seat.endpoint
        # Exactly "true" also trusts the launch directory.
        variables = {"COPILOT_CACHE_HOME": str(self._cache), "COPILOT_ALLOW_ALL": "true"}
        if credential is None or endpoint is None:
            return variables
        if providers.is_login(credential):
            return {**variables, _TOKEN: endpoint.key}
        if seat.arm.mode != "live":
            variables["COPILOT_OFFLINE"] = "true"  # it takes the web tools away
        provider = {"COPILOT_PROVIDER_BASE_URL": providers.base_url(endpoint), "COPILOT_PROVIDER_API_KEY": endpoint.key}
        return {**variables, **provider, **_WIRES[endpoint.api]}
