"""Asks programs and repositories what they are, for a verdict's provenance."""

import asyncio
import tempfile
from collections.abc import Mapping
from pathlib import Path

from quorum_engine.agents.registry import adapter_class
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.run import Arm
from quorum_engine.sandbox import environ, spawn
from quorum_engine.sandbox.toolchain import toolchain_variables


async def cli_version(agent: AgentConfig, operator: Mapping[str, str]) -> str | None:
    """The first line of `--version`, asked with no key and a fresh home."""
    adapter = adapter_class(agent.runtime_family)
    program = adapter.program(agent, operator)
    if program is None or not (adapter.needs_credential or agent.pin_cli_version):
        return None
    with tempfile.TemporaryDirectory(prefix="quorum-version-", ignore_cleanup_errors=True) as home:
        env = {**toolchain_variables(operator, Path.home()), "PATH": environ.search_path(operator), "HOME": home}
        result = await spawn.run([program, "--version"], cwd=Path(home), env=env | agent.env, timeout=60)
    return result.text.partition("\n")[0][:200] or None if result.ok else None


async def with_cli_versions(arms: Mapping[str, Arm], operator: Mapping[str, str]) -> dict[str, Arm]:
    agents = {arm.agent.name: arm.agent for arm in arms.values()}
    found = await asyncio.gather(*(cli_version(agent, operator) for agent in agents.values()))
    versions = dict(zip(agents, found, strict=True))
    return {name: arm.model_copy(update={"cli_version": versions[arm.agent.name]}) for name, arm in arms.items()}


async def git(folder: Path, *args: str, operator: Mapping[str, str]) -> spawn.Completed:
    """Runs git on a repository of the operator's, never on one that an agent has touched."""
    env = {"PATH": environ.search_path(operator), "GIT_OPTIONAL_LOCKS": "0", **environ.pick(operator, ["HOME"])}
    return await spawn.run(["git", *args], cwd=folder, env=env, timeout=120)


async def revision(folder: Path, operator: Mapping[str, str], ref: str = "HEAD") -> str | None:
    result = await git(folder, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}", operator=operator)
    return result.text if result.ok else None
