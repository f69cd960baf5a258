"""Says what the machine that it runs on can do for a batch."""

import os
from collections.abc import Mapping

from quorum_engine.campaign import preflight
from quorum_engine.campaign.grader import refuse_unusable
from quorum_engine.campaign.versions import with_cli_versions
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Readiness, Survey, Surveyed
from quorum_engine.contracts.run import Arm
from quorum_engine.runner.keys import find_keys
from quorum_engine.runner.workshop import Workshop
from quorum_engine.sandbox.choose import SandboxUnavailable


async def survey_here(survey: Survey, operator: Mapping[str, str]) -> Surveyed:
    """Raises ConfigError for a mistake in the lab."""
    arms, usable = {}, {}
    for arm in survey.arms:
        missing = preflight.install_gap(arm, operator) or _file_gap(arm, survey)
        if gap := missing or preflight.access_gap(arm, operator):
            arms[arm.name] = Readiness(problem=gap.problem, remedy=gap.remedy, installed=not missing)
        else:
            usable[arm.name] = arm
    arms |= {name: _readiness(arm, operator) for name, arm in (await with_cli_versions(usable, operator)).items()}
    try:
        await Workshop.open(survey.conditions, operator, offline=False)
        sandbox_problem = None
    except SandboxUnavailable as error:
        sandbox_problem = str(error)
    lacking = preflight.lacking(survey.tools, operator)
    grader_problem = _grader_problem(survey, operator)
    return Surveyed(arms=arms, sandbox_problem=sandbox_problem, grader_problem=grader_problem, missing_tools=lacking)


def _file_gap(arm: Arm, survey: Survey) -> preflight.Gap | None:
    for word in arm.words:
        if word in survey.files and not os.path.isfile(word):
            remedy = "put the file itself in the lab's coding_agents/, under a name that .gitignore does not match"
            return preflight.Gap(f"{word} is missing, since it does not travel with the lab", remedy)
    return None


def _grader_problem(survey: Survey, operator: Mapping[str, str]) -> str | None:
    try:
        if survey.conditions.grader and set(survey.drivers) - {"script"}:
            refuse_unusable(survey.conditions.grader, survey.drivers, operator, rehearse=survey.rehearse)
    except ConfigError as error:
        return str(error)
    return None


def _readiness(arm: Arm, operator: Mapping[str, str]) -> Readiness:
    gap = preflight.version_gap(arm)
    return Readiness(
        problem=gap.problem if gap else None,
        remedy=gap.remedy if gap else None,
        cli_version=arm.cli_version,
        takes_turns=any(login.refreshes for login in find_keys(arm, operator).logins),
    )
