"""A batch can outlive the key, the CLI or the host that it started with."""

from collections.abc import Mapping
from pathlib import Path

from quorum_engine.campaign import places
from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.gradings import gradings_among
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.campaign.serve import operator_of
from quorum_engine.contracts.control import Rerun, Start
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Survey
from quorum_engine.hosts.tether import OnChange
from quorum_engine.store.targets import runs_root


async def refuse_unavailable(
    batch_dir: Path, command: Start | Rerun, variables: Mapping[str, str] = {}, on_host: OnChange | None = None
) -> None:
    plan, state = read_plan(batch_dir), load_state(batch_dir)
    unfinished = (*state.queue, *(run.ticket for run in state.running.values())) if state.engine == "lost" else ()
    if not (tickets := (*affected(state, command), *unfinished)):
        return
    arms = tuple(plan.arms[name] for name in sorted({ticket.arm for ticket in tickets}))
    drivers = {plan.arms[one.arm].driver(plan.scenarios[one.scenario], plan.conditions.driver) for one in tickets}
    survey = Survey(conditions=plan.conditions, arms=arms, drivers=tuple(drivers), rehearse=plan.suite.rehearse)
    setup = places.Setup(plan.conditions.lab, {**operator_of(plan), **variables}, runs_root(batch_dir), on_host)
    surveys = places.answered(await places.look_at(plan.hosts, setup, survey))
    graded = gradings_among(plan, state, tickets) if isinstance(command, Start) else {}
    for name in sorted({ticket.arm for ticket in tickets if ticket not in graded}):
        if gap := places.gap_everywhere(name, surveys):
            raise ConfigError(f"{name}: {gap}")
    places.refuse_unfit(surveys, offline=all(arm.mode == "offline" for arm in arms))
