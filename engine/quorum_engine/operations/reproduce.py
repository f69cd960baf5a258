"""The command that runs one cell of a batch again, as that batch ran it."""

import shlex
from pathlib import Path

from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.journal import ArmInfo
from quorum_engine.contracts.plan import Plan
from quorum_engine.store.targets import PLAN

_CAPS = {"max_turns": "--max-turns", "max_tokens": "--max-tokens-per-task", "max_run_cost_usd": "--max-run-cost-usd"}


def reproducing(batch_dir: Path | None, address: str, scenario: str, arm: ArmInfo) -> str:
    """`batch_dir` is None for a batch on another host. Raises ConfigError."""
    plan = read_plan(batch_dir) if batch_dir and (batch_dir / PLAN).is_file() else None
    if batch_dir is None or (plan and plan.arms[arm.name].args):  # no option of `run` can say either
        return shlex.join(["quorum", "rerun", address, "--scenarios", scenario, "--arms", arm.name])
    options = {"--coding-agent": arm.agent, "--credential": arm.credential, "--rehearse": arm.mode == "rehearsed"}
    words = ["quorum", "run", str(plan.scenarios[scenario].path) if plan else scenario]
    for flag, value in (options | (_conditions(plan, arm.name) if plan else {})).items():
        if value:
            words += [flag] if value is True else [flag, str(value)]
    return shlex.join(words)


def _conditions(plan: Plan, arm: str) -> dict[str, object]:
    plugin, suite, lab = plan.arms[arm].plugin, plan.suite, plan.conditions.lab
    return {
        "--plugin": plugin.path if plugin else "none",
        "--driver": suite.driver,
        "--grader-model": suite.grader_model,
        "--grader-credential": suite.grader_credential,
        **{flag: getattr(suite, name) for name, flag in _CAPS.items()},
        "--coding-agents-dir": lab.agents,
        "--lab": lab.root,
    }
