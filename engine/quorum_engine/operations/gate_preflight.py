"""What is settled about a batch's gates before anything is spent."""

from collections.abc import Sequence
from pathlib import Path

from quorum_engine.analysis.gates import held
from quorum_engine.analysis.judges import judges
from quorum_engine.analysis.regression import counterpart, missing_scenarios, no_counterpart
from quorum_engine.campaign.create import opening
from quorum_engine.campaign.draft import Draft
from quorum_engine.campaign.samples import groups_of
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.sample import Group
from quorum_engine.operations.gate import BASELINE, baseline_word
from quorum_engine.operations.saved_results import saved
from quorum_engine.operations.sources import load_source
from quorum_engine.store.files import pretty, write_atomic
from quorum_engine.trace.model_names import is_model_of


def check_gates(draft: Draft) -> Sequence[Group]:
    """Refuses gates that this batch could never meet. Returns the baseline, for `keep_baseline`."""
    gates = draft.suite.gates
    if not gates.given:
        return ()
    groups = groups_of(BatchState(opening(draft, "", {})))
    _, compared = held(groups, gates)
    if gates.k and gates.k > draft.suite.repeat:
        raise ConfigError(f"--k: pass^{gates.k} needs --repeat {gates.k} or more")
    if not (word := baseline_word(gates, draft.lab.root)):
        return ()
    baselines = load_source(word, draft.out_root).groups
    for group in groups:
        if group.label not in compared:
            continue
        if not (before := counterpart(group, baselines)):
            raise ConfigError(f"--baseline-results: {no_counterpart(group, baselines)}; see --baseline-agents")
        if missing := missing_scenarios(group, before):
            draft.warnings.append(f"{group.label} will fail its baseline gate, as scenarios are {missing}")
        if gates.min_pass_rate_delta is not None and (why := _other_judge(draft, before)):
            draft.warnings.append(f"{group.label} will be blocked at its baseline gate: {why}; see --grader-model")
    return baselines


def _other_judge(draft: Draft, before: Group) -> str | None:
    if grader := draft.conditions.grader:
        for name in judges(before.samples):
            if not is_model_of(grader.credential, name):
                return f"{name} judged the baseline, and {grader.credential.model} would judge this batch"
    return None


def keep_baseline(batch_dir: Path, baselines: Sequence[Group]) -> None:
    try:
        if baselines:
            write_atomic(batch_dir / BASELINE, pretty(saved(baselines)))
    except OSError as error:
        raise ConfigError(f"cannot write {batch_dir / BASELINE}: {error.strerror}") from error
