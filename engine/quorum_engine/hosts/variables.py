"""Which of the operator's variables travel with a run."""

from collections.abc import Collection, Iterable, Iterator, Mapping

from quorum_engine.agents.registry import adapter_class
from quorum_engine.contracts.run import Arm, Conditions
from quorum_engine.runner.keys import grader_variables


def variable_groups(
    arms: Collection[Arm], conditions: Conditions, operator: Mapping[str, str]
) -> list[tuple[str, ...]]:
    """Each group holds the names under which one thing may be set, in order of preference."""
    return list(dict.fromkeys(_groups(arms, conditions, operator)))


def travelling(groups: Iterable[Iterable[str]], operator: Mapping[str, str]) -> dict[str, str]:
    """The first of each group that is set here. Those before it are emptied, so that the host's own do not win."""
    found: dict[str, str] = {}
    for names in map(list, groups):
        if name := next((name for name in names if operator.get(name, "").strip()), None):
            found |= dict.fromkeys(names[: names.index(name)], "") | {name: operator[name]}
    return found


def _groups(arms: Collection[Arm], conditions: Conditions, operator: Mapping[str, str]) -> Iterator[tuple[str, ...]]:
    for arm in arms:
        yield from ((name,) for name in arm.agent.required_env)
        if arm.credential and arm.mode == "live":
            yield adapter_class(arm.agent.runtime_family).access(arm.agent, arm.credential, operator).key_variables
    yield from ((name,) for name in conditions.lab.settings.sandbox.pass_env)
    if conditions.grader and any(arm.mode == "live" for arm in arms):
        yield grader_variables(conditions.grader)
