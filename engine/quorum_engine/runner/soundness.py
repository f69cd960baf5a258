"""Whether a stored run can be graded again without risk of a wrong verdict, by `quorum regrade` or by a resume.

Nothing here rests on how its checks were going: giving only failures another run would raise the pass rate.
"""

import re
from pathlib import Path

from quorum_engine.checks import syntax
from quorum_engine.checks.script import outline, runs_commands
from quorum_engine.checks.verbs import install
from quorum_engine.contracts.errors import CUT_SHORT_CAUSES
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.contracts.verdict import Transient, Verdict
from quorum_engine.sandbox import layout, tags
from quorum_engine.store.work import CACHES, PACKAGES, Work, walk

_NAMES_TMP = re.compile(r"(?<![\w.}])/tmp\b")
_NAMES_HOME = re.compile(r"\bHOME\b|~/|\bQUORUM_AGENT_CONFIG_DIR\b")


def is_tsq(verdict: Verdict) -> bool:
    return verdict.driver is None


def transients(run_dir: Path) -> tuple[Transient, ...]:
    """What the run has now, and will not have once it has ended."""
    has_process = bool(tags.living(tags.family(str(run_dir))))
    return _those(process=has_process, tmp=any(entry.is_file for entry in walk(run_dir, layout.TMP)))


def obstacle(run_dir: Path, verdict: Verdict, *, checks: bool) -> str | None:
    """Why no scenario could grade the run again."""
    if not (verdict.gradable or (is_tsq(verdict) and _tsq_reached_grading(run_dir, verdict))):
        return f"the agent did not have a full attempt ({verdict.final_reason[:200]}); rerun it"
    if not (run_dir / layout.WORKDIR).is_dir():
        return "its workdir has been removed"
    if not (verdict.trace_gap or (run_dir / layout.TRAJECTORY).is_file()):
        return "its trajectory has been removed"
    if not checks and _checks_were_cut(verdict):
        return "its grading was cut short, so its checks must run again too"
    return None


def unrepeatable(run_dir: Path, verdict: Verdict, scenario: Scenario) -> str | None:
    """Why the scenario's post-checks would not find in a copy of the run what the agent left."""
    if (run_dir / layout.PRUNED).exists() or not (is_tsq(verdict) or (run_dir / layout.HOME).is_dir()):
        return "it has been pruned or exported, or came from its host in part, so checks may lack files"
    cut = _checks_were_cut(verdict)
    words = (word for call in outline(scenario.checks).calls if call.function != "pre" for word in call.words)
    if cut and not {verb.name for verb in install.VERBS}.isdisjoint(words):
        return "its post-checks ask how the plugin was installed"
    if lost := [path for path in Work(run_dir).lost if _matters(path.split("/"), scenario, cut)]:
        return f"its post-checks changed {min(lost)}, of which no copy was kept"
    if not runs_commands(scenario.checks):
        return None
    if (gone := verdict.transients) is None:
        gone = _likely_transients(verdict, scenario)
        if cut and _NAMES_HOME.search(scenario.checks):
            return "its post-checks may have changed its home"
    if "process" in gone:
        return "its post-checks may need a process that ended with the run"
    if "tmp" in gone and _NAMES_TMP.search(scenario.checks):
        return "its post-checks may need its /tmp, which ended with the run"
    return None


def judge_alone(verdict: Verdict) -> str:
    """The end of a refusal to run the checks again."""
    return "; --judge alone still works" if verdict.driver != "script" and not _checks_were_cut(verdict) else ""


def _checks_were_cut(verdict: Verdict) -> bool:
    cause = verdict.error.cause if verdict.error else None
    return not verdict.checked and cause in (*CUT_SHORT_CAUSES, "internal")


def _matters(parts: list[str], scenario: Scenario, cut: bool) -> bool:
    """Tools that ran to their end leave their packages, and their own files in the home, fit for use."""
    if not CACHES.isdisjoint(parts):
        return False
    if parts[0] == layout.HOME:
        return cut or _NAMES_HOME.search(scenario.checks) is not None
    return cut or PACKAGES.isdisjoint(parts)


def _likely_transients(verdict: Verdict, scenario: Scenario) -> tuple[Transient, ...]:
    """For a verdict that does not say."""
    early = (call for call in outline(scenario.checks).calls if call.function != "post")
    calls = (*syntax.outline(scenario.setup or "").calls, *early)
    has_process = any(call.in_background or "setsid" in call.words for call in calls)
    return _those(process=has_process, tmp=verdict.provenance.sandbox == "bubblewrap")


def _those(*, process: bool, tmp: bool) -> tuple[Transient, ...]:
    found: dict[Transient, bool] = {"process": process, "tmp": tmp}
    return tuple(kind for kind in found if found[kind])


def _tsq_reached_grading(run_dir: Path, verdict: Verdict) -> bool:
    """TSQ writes a trajectory only after its drive."""
    pre_passed = all(record.passed for record in verdict.checks if record.phase == "pre")
    is_sound = verdict.error is None or verdict.error.stage == "checks"
    return pre_passed and is_sound and (run_dir / layout.TRAJECTORY).is_file()
