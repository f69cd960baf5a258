"""What a lab has to choose from for a campaign, each name with a remark."""

from collections.abc import Callable, Iterable

from quorum_engine.campaign import matrix, preflight
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.settings import LOCAL
from quorum_engine.contracts.suite import ArmChoice
from quorum_engine.lab.discovery import suite_files
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.suite import load_suite


def menu(lab: Lab, field: str, *, rehearse: bool = False) -> dict[str, str]:
    """`field` is `suite`, or a field of Suite that holds names. A remark that starts with `!` is a problem."""
    match field:
        case "suite":
            return _remarked(suite_files(lab.root), lambda name: load_suite(lab.root, name).title)
        case "scenarios":
            return _remarked(lab.scenario_names(), lambda name: _scenario(lab, name))
        case "coding_agents":
            return _remarked(lab.agent_names(), lambda name: _agent(lab, name, rehearse))
        case "credentials":
            return {name: f"{one.model}, for {', '.join(one.harnesses)}" for name, one in lab.credentials.items()}
    return dict.fromkeys(lab.settings.hosts, "") | {LOCAL: "this machine"}


def _remarked(names: Iterable[str], remark: Callable[[str], str]) -> dict[str, str]:
    found = {}
    for name in names:
        try:
            found[name] = remark(name)
        except ConfigError as error:
            found[name] = f"! {error}"
    return found


def _scenario(lab: Lab, name: str) -> str:
    scenario = lab.scenario(name)
    return "draft: " * scenario.draft + scenario.title


def _agent(lab: Lab, name: str, rehearse: bool) -> str:
    arm = matrix.build_arm(lab, ArmChoice(name=name, agent=name), None, rehearse=rehearse)
    gap = preflight.install_gap(arm, lab.environment) or preflight.access_gap(arm, lab.environment)
    return f"! {gap.problem}" if gap else "offline, free" if arm.mode == "offline" else "ready"
