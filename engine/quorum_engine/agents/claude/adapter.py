"""Launches Claude Code."""

from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents.adapter import Access, Adapter, Console, Launch, Login
from quorum_engine.agents.claude.console import ClaudeConsole
from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.agents.claude.toolbox import ClaudeToolbox
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.trace.records import parse_record

_MANIFEST = ".claude-plugin/plugin.json"
_PLUGIN_PARTS = ("skills", "commands", "agents", "hooks", ".mcp.json")
_UNATTENDED = {
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "IS_SANDBOX": "1",  # without it, root may not skip permissions
}
_KEY_VARIABLES = {
    "api-key": "ANTHROPIC_API_KEY",
    "oauth": "CLAUDE_CODE_OAUTH_TOKEN",
    "bedrock-bearer": "AWS_BEARER_TOKEN_BEDROCK",
}


class ClaudeAdapter(Adapter):
    dialect = ClaudeDialect

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        if credential.api not in ("anthropic", "mantle") and credential.auth not in ("oauth", "subscription"):
            raise ConfigError(f"{config.name} speaks the anthropic and mantle APIs, not {credential.api}")
        if credential.auth == "subscription":
            folder = operator.get("CLAUDE_CONFIG_DIR") or Path(operator.get("HOME") or Path.home(), ".claude")
            login = Login(Path(folder, ".credentials.json"), ".claude/.credentials.json")
            return Access(logins=(login,), sign_in="claude auth login")
        usual = _key_variable(credential)
        own = config.api_key_env if usual == _KEY_VARIABLES["api-key"] else None
        sign_in = "claude setup-token" if credential.auth == "oauth" else None
        return Access((credential.api_key_env or own or usual,), sign_in=sign_in)

    async def provision(self) -> None:
        (self.seat.home / ".claude").mkdir(exist_ok=True)

    def plugin_problem(self) -> str | None:
        if self.seat.plugin is None:
            return "the run has no plugin"
        root = self.seat.plugin.path
        if (root / _MANIFEST).is_file():
            manifest = parse_record((root / _MANIFEST).read_bytes()) or {}
            return None if manifest.get("name") else f"the plugin's {_MANIFEST} is not a JSON object with a name"
        if any((root / part).exists() for part in _PLUGIN_PARTS):
            return None
        return f"the plugin has no {_MANIFEST}, and none of {', '.join(_PLUGIN_PARTS)}"

    def toolbox(self) -> Toolbox:
        return ClaudeToolbox()

    def headless(self, prompt: str, turn: int) -> Launch:
        session = ("--resume" if turn else "--session-id", self.seat.session_id)
        return Launch((*self._argv(), *session, "--print"), self._variables(), prompt.encode())

    def console(self) -> Console:
        return ClaudeConsole(
            self.seat, Launch((*self._argv(), "--session-id", self.seat.session_id), self._variables())
        )

    def _argv(self) -> tuple[str, ...]:
        seat = self.seat
        model = ("--model", seat.model) if seat.model else ()
        plugin = ("--plugin-dir", str(seat.plugin.path)) if seat.plugin else ()
        return (*seat.program, "--dangerously-skip-permissions", *model, *plugin)

    def _variables(self) -> dict[str, str]:
        credential, endpoint = self.seat.arm.credential, self.seat.endpoint
        variables = dict(_UNATTENDED)
        if credential is None or endpoint is None:
            return variables
        variables[_key_variable(credential)] = endpoint.key
        url_variable = "ANTHROPIC_BASE_URL"
        if credential.api == "mantle":
            variables["CLAUDE_CODE_USE_MANTLE"], url_variable = "1", "ANTHROPIC_BEDROCK_MANTLE_BASE_URL"
        elif credential.auth == "bedrock-bearer":
            variables["CLAUDE_CODE_USE_BEDROCK"], url_variable = "1", "ANTHROPIC_BEDROCK_BASE_URL"
        if url_variable != "ANTHROPIC_BASE_URL":
            variables["AWS_EC2_METADATA_DISABLED"] = "true"  # the machine's own role is not this credential
        if endpoint.url:
            variables[url_variable] = endpoint.url
        if credential.region:
            variables["AWS_REGION"] = credential.region
        if credential.base_url and "claude" not in credential.model.lower():
            # Subagents and side requests ask for Claude models by tier, which such an endpoint does not have.
            variables |= {f"ANTHROPIC_DEFAULT_{tier}_MODEL": credential.model for tier in ("HAIKU", "SONNET", "OPUS")}
        return variables


def _key_variable(credential: Credential) -> str:
    return _KEY_VARIABLES["bedrock-bearer" if credential.api == "mantle" else credential.auth]
