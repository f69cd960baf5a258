"""Holds results to their gates, when a batch ends or at any time afterwards."""

import os
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from quorum_engine.analysis.gates import Ruling, rule
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.gates import Gates, flag
from quorum_engine.operations.saved_results import saved
from quorum_engine.operations.sources import Source, load_source
from quorum_engine.store.targets import PLAN, runs_root

BASELINE = "baseline.json"
"""In a batch's folder: the baseline as it was at launch."""


def with_limits(gates: Gates, flags: Mapping[str, object]) -> Gates:
    """`flags` holds fields of Gates; None stands for a flag that was not given."""
    try:
        return Gates.model_validate(gates.given | {name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        place = f"{flag(str(first['loc'][0]))}: " if first["loc"] else ""
        raise ConfigError(place + first["msg"].removeprefix("Value error, ")) from error


def ruling_on(source: Source, gates: Gates, root: Path) -> Ruling:
    """With no limits given, a batch is held to its own, and anything else to its verdicts."""
    if not gates.given and (own := own_ruling(source)):
        return own
    baselines = load_source(gates.baseline_results, root).groups if gates.baseline_results else ()
    return rule(source.groups, gates, baselines)


def own_ruling(source: Source) -> Ruling | None:
    """Under the limits that a batch was launched with; None if it has none."""
    if not (source.batch_dir and (source.batch_dir / PLAN).is_file()):
        return None
    plan = read_plan(source.batch_dir)
    suite, root, kept = plan.suite, runs_root(source.batch_dir), source.batch_dir / BASELINE
    if not (suite.gates.given or suite.max_turns or suite.max_tokens):
        return None
    word = str(kept) if kept.is_file() else baseline_word(suite.gates, plan.conditions.lab.root)
    return rule(source.groups, suite.gates, load_source(word, root).groups if word else (), suite.caps)


def ruling_document(source: Source, ruling: Ruling) -> dict[str, object]:
    return {"source": source.name, **vars(ruling), **saved(source.groups)}


def anchored(word: str, folder: Path) -> str:
    """A baseline that names a path, made absolute. A batch's id stays as it is."""
    is_path = any(os.path.exists(folder / place) for place in (word, word.rpartition(":")[0]) if place)
    return str(folder.absolute() / word) if is_path else word


def baseline_word(gates: Gates, lab_root: Path) -> str | None:
    return gates.baseline_results and anchored(gates.baseline_results, lab_root)
