"""Reads a batch's plan."""

from pathlib import Path

import orjson
from pydantic import ValidationError

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.plan import PLAN_VERSION, Plan
from quorum_engine.store.runs import read_json
from quorum_engine.store.targets import PLAN


def read_plan(batch_dir: Path) -> Plan:
    path = batch_dir / PLAN
    if not path.is_file():
        raise ConfigError(f"{batch_dir}: this batch has no {PLAN} (it is an export, or TSQ's), so it can only be read")
    document = read_json(path)
    try:
        if document["version"] > PLAN_VERSION:
            raise ConfigError(f"{path}: version {document['version']} comes from a newer quorum; upgrade to use it")
        # The results folder may have been moved, and the snapshot with it.
        then, now = (
            orjson.dumps(str(folder.parent.parent))[:-1] for folder in (Path(document["batch_dir"]), batch_dir)
        )
        text = orjson.dumps(document).replace(then + b"/batches/", now + b"/batches/").replace(then + b'"', now + b'"')
        return Plan.model_validate_json(text)
    except (ValidationError, KeyError, TypeError) as error:
        raise ConfigError(f"{path}: not a plan: {error}") from error
