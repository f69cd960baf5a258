"""Finds, before anything is spent, what would otherwise go wrong an hour in."""

import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from quorum_engine.agents.registry import adapter_class, log_place
from quorum_engine.checks.lint import has_post_checks, lint, syntax_errors
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Arm, Grader, LabFiles
from quorum_engine.contracts.scenario import DriverName, Scenario
from quorum_engine.contracts.suite import Suite
from quorum_engine.runner.keys import NotSignedIn, find_keys
from quorum_engine.sandbox import environ
from quorum_engine.trace import pricing

MIN_FREE_BYTES = 200 << 20
PLUGIN_VARIABLE = "SUPERPOWERS_ROOT"
_REQUIRED_TOOLS = re.compile(r"^[ \t]*requires-tool((?:[ \t]+[\w.+-]+)+)[ \t]*$", re.MULTILINE)


@dataclass(frozen=True)
class Gap:
    """Why an arm is unavailable."""

    problem: str
    remedy: str | None = None

    def __str__(self) -> str:
        return f"{self.problem}; {self.remedy}" if self.remedy else self.problem


def install_gap(arm: Arm, operator: Mapping[str, str]) -> Gap | None:
    agent = arm.agent
    program = adapter_class(agent.runtime_family).program(agent, operator)
    if program and not shutil.which(program, path=environ.search_path(operator)):
        return Gap(f"{program} is not installed", agent.install and f"run `{agent.install}`")
    return None


def version_gap(arm: Arm) -> Gap | None:
    pin = arm.agent.pin_cli_version
    if pin and pin not in (arm.cli_version or ""):
        found = arm.cli_version or "unknown"
        return Gap(f"{arm.agent.name}.yaml pins version {pin}, and the installed one is {found}", f"install {pin}")
    return None


def access_gap(arm: Arm, operator: Mapping[str, str]) -> Gap | None:
    if arm.mode == "rehearsed" and not adapter_class(arm.agent.runtime_family).needs_credential:
        return Gap(f"{arm.agent.name} cannot be rehearsed: its tools are not known", "leave out --rehearse")
    for name in arm.agent.required_env:
        if name != PLUGIN_VARIABLE and not operator.get(name):  # --plugin stands in for that one
            return Gap(f"{name} is not set", "export it, or put it in the lab's .env")
    if arm.is_paid and arm.credential and arm.credential.unfilled:
        return Gap(f"{arm.credential_name} has a placeholder base_url", "fill it in in the lab's credentials.yaml")
    try:
        find_keys(arm, operator)
    except NotSignedIn as error:
        return Gap(error.problem, error.remedy)
    return None


def cell_gap(scenario: Scenario, arm: Arm, driver: DriverName) -> Gap | None:
    """What a rehearsal or an offline agent lacks for this scenario."""
    if arm.mode == "live":
        return None
    if arm.mode == "offline" and driver != scenario.driver and not has_post_checks(scenario):
        return Gap("it has no post-check, and offline agents are graded by checks alone")
    solution = "oracle" if arm.mode == "rehearsed" else adapter_class(arm.agent.runtime_family).solution(arm.agent)
    if solution and solution not in scenario.solutions:
        return Gap(f"it has no solutions/{solution}.yaml")
    return Gap("it has no task.md to rehearse") if arm.mode == "rehearsed" and not scenario.turns else None


async def refuse_broken(cells: Sequence[tuple[Scenario, Arm]], chosen: DriverName | None, lab: LabFiles) -> None:
    scenarios = {scenario.name: scenario for scenario, _ in cells}
    unparsed = await syntax_errors(list(scenarios.values()))
    for name, scenario in scenarios.items():
        if finding := unparsed.get(name) or next((one for one in lint(scenario, lab) if one.fatal), None):
            line = f":{finding.line}" if finding.line else ""
            raise ConfigError(f"{scenario.path / finding.file}{line}: {finding.message}")
    scripted = {scenario.name: arm for scenario, arm in cells if arm.driver(scenario, chosen) == "script"}
    for name in scripted:
        if not has_post_checks(scenarios[name]):
            path = scenarios[name].path / "checks.sh"
            raise ConfigError(f"{path}: post() holds no check, and the script driver grades by checks alone")
    for scenario, arm in cells:
        if arm.mode != "offline" and arm.driver(scenario, chosen) == "script" and not scenario.turns:
            raise ConfigError(f"{scenario.path / 'task.md'}: missing, and the script driver sends its text")
    for arm in {arm.name: arm for _, arm in cells}.values():
        log_place(arm.agent, Path("/home"), None, None)


def refuse_unpriced(suite: Suite, arms: Iterable[Arm], grader: Grader | None) -> None:
    if suite.budget_usd is None and suite.max_run_cost_usd is None:
        return
    credentials = {}
    for arm in arms:
        credentials[arm.credential_name] = arm.credential
        if arm.goes_direct and log_place(arm.agent, Path("/home"), None, None)[0] is None:
            raise ConfigError(
                f"{arm.name}: neither the gateway nor a log shows what it spends, so a limit in dollars cannot be "
                f"kept; drop `gateway: false`, or give {arm.agent.name}.yaml a normalizer"
            )
    if grader and suite.budget_usd is not None:
        credentials[grader.credential_name] = grader.credential
    for name, credential in credentials.items():
        if credential and not pricing.is_priced(credential):
            raise ConfigError(
                f"credential {name}: model {credential.model} has no known price, so a limit in dollars cannot be "
                "kept; state its `prices` in credentials.yaml"
            )


def refuse_full_disk(out_root: Path) -> None:
    existing = next(folder for folder in (out_root, *out_root.parents) if folder.exists())
    if not existing.is_dir():
        raise ConfigError(f"{existing}: not a folder, so results cannot go to {out_root}")
    if (free := shutil.disk_usage(existing).free) < MIN_FREE_BYTES:
        raise ConfigError(f"{existing}: only {free >> 20} MiB of disk are free; make room, perhaps with `quorum prune`")


def tool_users(scenarios: Iterable[Scenario]) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    for scenario in scenarios:
        for tool in dict.fromkeys(" ".join(_REQUIRED_TOOLS.findall(scenario.checks)).split()):
            users.setdefault(tool, []).append(scenario.name)
    return users


def missing_tools(scenarios: Collection[Scenario], operator: Mapping[str, str]) -> list[str]:
    return tool_warnings(scenarios, lacking(tool_users(scenarios), operator))


def lacking(tools: Iterable[str], operator: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(tool for tool in tools if not shutil.which(tool, path=environ.search_path(operator)))


def tool_warnings(scenarios: Iterable[Scenario], missing: Collection[str]) -> list[str]:
    """A run that lacks a tool stops at its pre-checks and spends nothing, so this is only a warning."""
    return [
        f"{tool} is not installed, so these will be indeterminate: {', '.join(names)}"
        for tool, names in tool_users(scenarios).items()
        if tool in missing
    ]
