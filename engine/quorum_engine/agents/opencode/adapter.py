"""Launches OpenCode.

A key works on all four wire APIs, and a Bedrock bearer token through OpenCode's own Bedrock provider. A login needs
the credential's `provider`; its `auth.json` comes from $XDG_DATA_HOME/opencode, and the agent can read every
provider's entry in it. Logins and Bedrock have never run against the real services.

A model that is in OpenCode's bundled catalogue keeps its limits; for any other, OpenCode knows no context size and so
compacts only when the provider refuses a request. It sends `tool_choice: auto` and no other. The question tool exists
only in the interactive UI. Without `rg` on PATH, OpenCode downloads it into each run's home. It does the same with
its plugin SDK if the plugin under test imports that; such a plugin has never been run.
"""

import asyncio
import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents import providers
from quorum_engine.agents.adapter import Access, Console, Launch, Login
from quorum_engine.agents.opencode.config import configuration, max_tokens_field
from quorum_engine.agents.opencode.console import OpenCodeConsole
from quorum_engine.agents.opencode.dialect import DATA_FOLDER, RETRIES, OpenCodeDialect
from quorum_engine.agents.opencode.toolbox import OpenCodeToolbox
from quorum_engine.agents.provisioning import copy_plugin
from quorum_engine.agents.skills import NO_PLUGIN, json_in, skills_of
from quorum_engine.agents.streaming import StreamingAdapter
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.gateway.toolbox import Toolbox
from quorum_engine.store.files import pretty, write_atomic

_FOLDER = ".config/opencode"
_OWN_PLUGIN = "quorum-events.js"
_SDK = "@opencode-ai/plugin"
_IMPORTS_SDK = re.compile(rb"""^import (?!type\b)[^;"']*["']@opencode-ai/plugin""", re.MULTILINE)
_QUIET = {
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
}


class OpenCodeAdapter(StreamingAdapter):
    dialect = OpenCodeDialect
    session_key = "sessionID"

    @classmethod
    def access(cls, config: AgentConfig, credential: Credential, operator: Mapping[str, str]) -> Access:
        source = providers.operator_folder(operator, "XDG_DATA_HOME", ".local/share") / "opencode/auth.json"
        return providers.catalogue_access(config, credential, Login(source, f"{DATA_FOLDER}/auth.json"))

    async def provision(self) -> None:
        await asyncio.to_thread(self._install, self.seat.home / _FOLDER)

    def plugin_problem(self) -> str | None:
        plugin, home = self.seat.plugin, self.seat.home
        if plugin is None:
            return NO_PLUGIN
        entries = _entries(plugin.path)
        if not entries and not skills_of(plugin):
            return "the plugin has no .opencode/plugins/NAME.js, and no skills/NAME/SKILL.md"
        if json_in(home, f"{_FOLDER}/opencode.json").get("skills") != configuration(self.seat)["skills"]:
            return f"{_FOLDER}/opencode.json does not list the plugin's skills"
        lost = [entry.name for entry in entries if not (home / _FOLDER / "plugins" / entry.name).is_file()]
        return f"{_FOLDER}/plugins lacks {', '.join(lost)}" if lost else None

    def toolbox(self) -> Toolbox:
        return OpenCodeToolbox()

    def headless(self, prompt: str, turn: int) -> Launch:
        session = () if not turn else ("--session", self.session) if self.session else ("--continue",)
        binary, *own = self.seat.program
        return Launch((binary, "run", *own, "--auto", "--format", "json", *session), self._variables(), prompt.encode())

    def console(self) -> Console:
        return OpenCodeConsole(self.seat, Launch((*self.seat.program, "--auto"), self._variables()))

    def _install(self, folder: Path) -> None:
        (folder / "plugins").mkdir(parents=True, exist_ok=True)
        write_atomic(folder / "opencode.json", pretty(configuration(self.seat)))
        shutil.copyfile(Path(__file__).with_name("quorum.js"), folder / "plugins" / _OWN_PLUGIN)
        root = self.seat.plugin.path if self.seat.plugin else None
        if root and any(_IMPORTS_SDK.search(entry.read_bytes()) for entry in _entries(root)):
            copy_plugin(root, folder / "under-test")  # from there an import finds the SDK
            root = folder / "under-test"
        else:
            _pretend_sdk_is_installed(folder)
        for entry in _entries(root) if root else ():
            (folder / "plugins" / entry.name).symlink_to(entry)

    def _variables(self) -> dict[str, str]:
        seat = self.seat
        variables = {**_QUIET, **providers.key_variables(seat)}
        variables["QUORUM_RETRIES_FILE"] = str(seat.home / DATA_FOLDER / RETRIES)
        if seat.enclosure.sandbox.has_yard:  # 26 MB of unpacked libraries go to the sandbox's own /tmp
            variables["BUN_TMPDIR"] = "/tmp"
        if seat.arm.credential and (field := max_tokens_field(seat.arm.credential)):
            variables["QUORUM_MAX_TOKENS_FIELD"] = field
        return variables


def _entries(plugin: Path) -> list[Path]:
    """The plugin's modules for OpenCode."""
    folders = (plugin / ".opencode" / name for name in ("plugin", "plugins"))
    found = {file.name: file for folder in folders for file in folder.glob("*.[jt]s")}
    return sorted(found.values())


def _pretend_sdk_is_installed(folder: Path) -> None:
    """Otherwise OpenCode fetches its plugin SDK into every fresh home, and loads no plugin until npm has answered."""
    (folder / "node_modules").mkdir(exist_ok=True)
    write_atomic(folder / "package-lock.json", pretty({"packages": {"": {"dependencies": {_SDK: "*"}}}}))
