"""Turns a lab and a suite into a checked matrix. Nothing is written and nothing is spent."""

import asyncio
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from quorum_engine.agents.registry import adapter_class, families
from quorum_engine.campaign import matrix, places, preflight
from quorum_engine.campaign.early_stop import refuse_ruleless
from quorum_engine.campaign.grader import choose_grader
from quorum_engine.campaign.plugins import NONE, PluginSource, find_plugin
from quorum_engine.campaign.preflight import Gap
from quorum_engine.campaign.versions import revision
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Survey, Surveyed
from quorum_engine.contracts.journal import MAX_RUNS, Excluded, Exclusion
from quorum_engine.contracts.run import Arm, Conditions
from quorum_engine.contracts.scenario import DriverName, Scenario
from quorum_engine.contracts.settings import LOCAL, SandboxChoice
from quorum_engine.contracts.suite import Suite
from quorum_engine.hosts.tether import OnChange
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.names import hint
from quorum_engine.trace import pricing


@dataclass
class Draft:
    lab: Lab
    suite: Suite
    out_root: Path
    conditions: Conditions
    scenarios: list[Scenario]
    arms: dict[str, Arm] = field(default_factory=dict)
    plugins: dict[str, PluginSource] = field(default_factory=dict)
    """By arm."""
    unavailable: dict[str, Gap] = field(default_factory=dict)
    """By arm. One that was not asked for by name is not among `arms`."""
    excluded: list[Excluded] = field(default_factory=list)
    cells: list[tuple[Scenario, Arm]] = field(default_factory=list)
    """Those that will run."""
    warnings: list[str] = field(default_factory=list)
    surveys: dict[str, Surveyed] = field(default_factory=dict)
    """By host, for each that answered."""
    on_host: OnChange | None = None


async def draft_batch(
    lab: Lab,
    suite: Suite,
    out_root: Path,
    *,
    sandbox: SandboxChoice = "auto",
    only: Scenario | None = None,
    pace_seconds: float = 0,
    on_host: OnChange | None = None,
) -> Draft:
    """`only` is one scenario asked for outright, which runs whatever its status. Raises ConfigError."""
    files = lab.files()
    scenarios = [only] if only else matrix.select_scenarios(lab, suite)
    private = (*files.private, out_root, *(scenario.path for scenario in scenarios if only))
    files = files.model_copy(update={"private": private, "revision": await revision(lab.root, lab.environment)})
    conditions = Conditions(lab=files, driver=suite.driver, sandbox=sandbox, caps=suite.caps, pace_seconds=pace_seconds)
    suite = suite.model_copy(update={"hosts": tuple(dict.fromkeys(suite.hosts or lab.settings.hosts or [LOCAL]))})
    draft = Draft(lab, suite, out_root, conditions, scenarios, on_host=on_host)
    await _add_arms(draft)
    _add_cells(draft, outright=only is not None)
    await _check(draft)
    return draft


async def _add_arms(draft: Draft) -> None:
    lab, suite, operator = draft.lab, draft.suite, draft.lab.environment
    default = operator.get(preflight.PLUGIN_VARIABLE) or NONE
    sources = {text: await find_plugin(text, lab.root, operator) for text in matrix.plugin_texts(suite, default)}
    named = bool(suite.arms or suite.coding_agents)
    agents = sorted(set(suite.coding_agents)) if named else real_agents(lab)
    for choice in suite.arms or matrix.cross(lab, suite, agents, sources):
        source = sources[choice.plugin or default]
        arm = draft.arms[choice.name] = matrix.build_arm(lab, choice, source, rehearse=suite.rehearse)
        if source:
            draft.plugins[arm.name] = source
    asked = tuple(arm for arm in draft.arms.values() if not matrix.arm_exclusion(arm))
    await _survey_hosts(draft, asked)
    for arm in asked:
        _note_readiness(draft, arm)
    if not named:
        draft.arms = {name: arm for name, arm in draft.arms.items() if name not in draft.unavailable}
    if not draft.arms:
        raise ConfigError(
            "no coding agent is installed and signed in; `quorum doctor` says how to mend that. "
            "Rehearsals need no key, and the agent `oracle` needs no CLI either"
        )
    if suite.baseline and suite.baseline not in draft.arms:
        raise ConfigError(f"baseline: {suite.baseline!r} is no arm{hint(suite.baseline, draft.arms)}")


def real_agents(lab: Lab) -> list[str]:
    family = {name: lab.agent(name).runtime_family for name in lab.agent_names()}
    return [name for name in family if family[name] in families() and not adapter_class(family[name]).offline]


async def _look_at_hosts(draft: Draft, hosts: Collection[str], survey: Survey) -> dict[str, places.Finding]:
    setup = places.Setup(draft.conditions.lab, draft.lab.environment, draft.out_root, draft.on_host)
    return await places.look_at(hosts, setup, survey)


async def _survey_hosts(draft: Draft, arms: tuple[Arm, ...]) -> None:
    survey = Survey(conditions=draft.conditions, arms=arms, tools=tuple(preflight.tool_users(draft.scenarios)))
    findings = await _look_at_hosts(draft, draft.suite.hosts, survey)
    draft.surveys = places.answered(findings)
    draft.warnings += [f"{name} does not answer: {one.problem}" for name, one in findings.items() if one.problem]
    if "jobs" not in draft.suite.model_fields_set:
        draft.suite = draft.suite.model_copy(update={"jobs": sum(one.slots for one in findings.values())})


def _note_readiness(draft: Draft, arm: Arm) -> None:
    if gap := places.gap_everywhere(arm.name, draft.surveys):
        draft.unavailable[arm.name] = gap
        return
    found = {host: surveyed.arms[arm.name] for host, surveyed in draft.surveys.items()}
    draft.warnings += [
        f"{arm.name} will not run on {host}: {one.problem}" for host, one in found.items() if one.problem
    ]
    versions = {host: one.cli_version for host, one in found.items() if not one.problem}
    if len(set(versions.values())) > 1:
        listed = ", ".join(f"{version} on {host}" for host, version in versions.items())
        draft.warnings.append(f"{arm.name} pools several versions ({listed}); pin_cli_version prevents that")
    version, takes_turns = (
        versions.get(LOCAL, next(iter(versions.values()))),
        any(one.takes_turns for one in found.values()),
    )
    draft.arms[arm.name] = arm.model_copy(update={"cli_version": version, "takes_turns": takes_turns})


async def _add_grader(draft: Draft, drivers: Collection[DriverName], arms: Sequence[Arm]) -> None:
    grader = choose_grader(draft.lab, draft.suite, drivers, here=LOCAL in draft.surveys)
    draft.conditions = draft.conditions.model_copy(update={"grader": grader})
    if remote := [host for host in draft.surveys if host != LOCAL]:
        survey = Survey(
            conditions=draft.conditions, arms=tuple(arms), drivers=tuple(drivers), rehearse=draft.suite.rehearse
        )
        draft.surveys |= places.answered(await _look_at_hosts(draft, remote, survey))


def _add_cells(draft: Draft, *, outright: bool) -> None:
    if len(draft.scenarios) * len(draft.arms) * draft.suite.repeat > MAX_RUNS:
        raise ConfigError(f"this would be more than {MAX_RUNS:,} runs; select less, or lower the repeats")
    for scenario in draft.scenarios:
        for arm in draft.arms.values():
            if why := _exclusion(draft, scenario, arm, outright):
                draft.excluded.append(Excluded(scenario=scenario.name, arm=arm.name, reason=why[0], detail=why[1]))
            else:
                draft.cells.append((scenario, arm))
    if not draft.cells and not any(cell.reason == "unavailable" for cell in draft.excluded):
        first = draft.excluded[0]
        raise ConfigError(f"nothing to run: {first.scenario} × {first.arm} is skipped ({first.reason}: {first.detail})")


def _exclusion(draft: Draft, scenario: Scenario, arm: Arm, outright: bool) -> tuple[Exclusion, str] | None:
    why = None if outright else matrix.scenario_exclusion(scenario, arm, draft.suite)
    if why := why or matrix.arm_exclusion(arm):
        return why
    driver = arm.driver(scenario, draft.suite.driver)
    gap = draft.unavailable.get(arm.name) or preflight.cell_gap(scenario, arm, driver)
    return ("unavailable", str(gap)) if gap else None


async def _check(draft: Draft) -> None:
    suite = draft.suite
    arms = list({arm.name: arm for _, arm in draft.cells}.values())
    refuse_ruleless(suite, [arm.name for arm in arms])
    await preflight.refuse_broken(draft.cells, suite.driver, draft.conditions.lab)
    scenarios = {scenario.name: scenario for scenario, _ in draft.cells}.values()
    for host, surveyed in draft.surveys.items():
        draft.warnings += [places.on(host) + one for one in preflight.tool_warnings(scenarios, surveyed.missing_tools)]
    if drivers := {arm.driver(scenario, suite.driver) for scenario, arm in draft.cells} - {"script"}:
        await _add_grader(draft, drivers, arms)
    if suite.budget_usd or suite.max_run_cost_usd:
        await pricing.warm_up()
    preflight.refuse_unpriced(suite, arms, draft.conditions.grader)
    await asyncio.to_thread(preflight.refuse_full_disk, draft.out_root)
    places.refuse_unfit(draft.surveys, offline=all(arm.mode == "offline" for arm in arms))
