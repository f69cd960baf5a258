"""Which scenarios and arms a suite means, and which of their cells are left out."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from quorum_engine.agents.registry import adapter_class
from quorum_engine.campaign.plugins import NONE, PluginSource
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Exclusion
from quorum_engine.contracts.run import Arm
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.suite import ArmChoice, Suite
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.keys import for_rehearsal

THIS_OS = "linux"
"""It stands for the machine that runs the agent, macOS included."""


def select_scenarios(lab: Lab, suite: Suite) -> list[Scenario]:
    """By name, with the smoke scenario first."""
    names = sorted({PurePath(name).name for name in suite.scenarios}) or lab.scenario_names()
    chosen = [lab.scenario(name) for name in names]
    for tag in suite.tags:
        if not any(_has_tag(scenario, [tag]) for scenario in chosen):
            raise ConfigError(f"no selected scenario has the tag {tag!r}")
    chosen = [scenario for scenario in chosen if not suite.tags or _has_tag(scenario, suite.tags)]
    if not chosen:
        raise ConfigError(f"{lab.scenarios_root}: there is no scenario here; write one with `quorum new NAME`")
    smoke = [lab.scenario(suite.after_smoke)] if suite.after_smoke else []
    return smoke + [scenario for scenario in chosen if scenario.name != suite.after_smoke]


def plugin_texts(suite: Suite, default: str) -> list[str]:
    return list(dict.fromkeys([arm.plugin or default for arm in suite.arms] or suite.plugins or [default]))


def cross(lab: Lab, suite: Suite, agents: Sequence[str], plugins: Mapping[str, PluginSource | None]) -> list[ArmChoice]:
    """Agents × credentials × plugins, each named for what tells it apart."""
    labels = {text: source.plugin.label if source else NONE for text, source in plugins.items()}
    taken = Counter(labels.values())
    choices = []
    for name in agents:
        agent = lab.agent(name)
        offline = adapter_class(agent.runtime_family).offline
        credentials: Sequence[str | None] = sorted(set(suite.credentials))
        for credential in (None,) if offline else credentials or (agent.default_credential,):
            for text, label in labels.items():
                parts = (name, credential, None if len(labels) == 1 else label if taken[label] == 1 else text)
                title = "·".join(filter(None, parts))
                choices.append(ArmChoice(name=title, agent=name, credential=credential, plugin=text))
    return choices


def build_arm(lab: Lab, choice: ArmChoice, plugin: PluginSource | None, *, rehearse: bool) -> Arm:
    agent = lab.agent(choice.agent)
    adapter = adapter_class(agent.runtime_family)
    name = None if adapter.offline else choice.credential or agent.default_credential
    if name is None and adapter.needs_credential:
        raise ConfigError(f"{agent.name}.yaml: default_credential: missing; add it, or name a credential")
    credential = lab.credential(name) if name else None
    return Arm(
        name=choice.name,
        agent=agent,
        mode="offline" if adapter.offline else "rehearsed" if rehearse else "live",
        credential_name=name,
        credential=for_rehearsal(agent, credential) if rehearse and credential else credential,
        plugin=plugin.plugin if plugin else None,
        args=choice.args,
    )


def scenario_exclusion(scenario: Scenario, arm: Arm, suite: Suite) -> tuple[Exclusion, str] | None:
    is_smoke = scenario.name == suite.after_smoke
    if not arm.is_admitted_by(scenario):
        return "directive", f"checks.sh admits only {', '.join(scenario.coding_agents or ()) or 'no agent'}"
    if scenario.oses is not None and THIS_OS not in scenario.oses:
        return "os", f"checks.sh asks for {', '.join(scenario.oses) or 'no system'}"
    if scenario.draft and not (suite.include_drafts or is_smoke):
        return "draft", "run it with --include-drafts"
    if suite.tier and scenario.tier != suite.tier and not is_smoke:
        return "tier", f"its tier is {scenario.tier}"
    return None


def arm_exclusion(arm: Arm) -> tuple[Exclusion, str] | None:
    agent, credential = arm.agent, arm.credential
    if credential and not {agent.runtime_family, agent.name} & set(credential.harnesses):
        return "harness", f"{arm.credential_name} serves {', '.join(credential.harnesses)}, not {agent.runtime_family}"
    if THIS_OS not in agent.os_support or (credential and THIS_OS not in (credential.os_support or [THIS_OS])):
        return "os", f"{arm.name} does not support {THIS_OS}"
    return None


def _has_tag(scenario: Scenario, tags: Sequence[str]) -> bool:
    return bool({tag.casefold() for tag in scenario.tags} & {tag.casefold() for tag in tags})
