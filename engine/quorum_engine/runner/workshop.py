"""What the runs on one host share."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Conditions, LabFiles, RunSpec
from quorum_engine.sandbox.choose import SandboxUnavailable, working_sandbox
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.view import NoSandbox, Sandbox, View, host_view
from quorum_engine.store.scrub import Scrubber, secrets_among

if TYPE_CHECKING:
    from quorum_engine.gateway.gateway import Gateway
    from quorum_engine.gateway.scripted.model import ScriptedModel


class Workshop:
    def __init__(self, operator: Mapping[str, str], sandbox: Sandbox, view: View, credentials: bytes = b"{}\n") -> None:
        self.operator = operator
        """The operator's environment, keys included."""
        self.sandbox = sandbox
        self.view = view
        self.credentials = credentials
        """The text of credentials.snapshot.yaml."""
        self.scrubber = Scrubber()

    @classmethod
    async def open(
        cls, conditions: Conditions, operator: Mapping[str, str], *, offline: bool, credentials: bytes = b"{}\n"
    ) -> "Workshop":
        """Raises SandboxUnavailable, unless the agents are all `offline` and so run only the lab's own code."""
        if conditions.sandbox == "none":
            return cls(operator, NoSandbox(), View(), credentials)
        view = lab_view(conditions.lab, operator)
        try:
            return cls(operator, await working_sandbox(operator, view), view, credentials)
        except SandboxUnavailable:
            if not offline:
                raise
            return cls(operator, NoSandbox(), View(), credentials)

    def enclosure(self, spec: RunSpec) -> Enclosure:
        passed = spec.conditions.lab.settings.sandbox.pass_env
        enclosure = Enclosure(spec.run_dir, self.sandbox, self.view, self.operator, passed)
        self.scrubber.add(passed_secrets(enclosure))
        if spec.arm.plugin:
            enclosure.expose(spec.arm.plugin.path)
        return enclosure

    @cached_property
    def gateway(self) -> "Gateway":
        from quorum_engine.gateway.gateway import Gateway

        return Gateway(self.operator)

    @cached_property
    def scripted_model(self) -> "ScriptedModel":
        from quorum_engine.gateway.scripted.model import ScriptedModel

        return ScriptedModel()

    async def close(self) -> None:
        for server in ("gateway", "scripted_model"):
            if server in vars(self):
                await vars(self).pop(server).close()


def passed_secrets(enclosure: Enclosure) -> list[str]:
    """Those that an agent gets through `sandbox.pass_env`, or in a proxy's address."""
    return list(secrets_among(enclosure.inherited | enclosure.network))


def lab_view(lab: LabFiles, operator: Mapping[str, str]) -> View:
    private = {path.resolve() for path in (lab.root, *lab.private)}

    def exposed(key: str, texts: tuple[str, ...]) -> list[Path]:
        paths = [(lab.root / Path(text).expanduser()).resolve() for text in texts]
        for text, path in zip(texts, paths, strict=True):
            place = f"{lab.root / 'quorum.yaml'}: sandbox.{key}: {text}"
            if not path.exists():
                raise ConfigError(f"{place} does not exist")
            if path in private or path == Path("/"):
                raise ConfigError(f"{place} would show agents the lab or its results; name a folder of tools")
        return paths

    settings = lab.settings.sandbox
    return host_view(
        operator,
        private=private,
        readable=exposed("expose", settings.expose),
        writable=exposed("expose_writable", settings.expose_writable),
    )
