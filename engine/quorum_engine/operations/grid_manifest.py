"""grid-manifest.json: every scenario × agent × system of a lab, whatever a batch selects."""

import time
from pathlib import Path
from typing import Any

from quorum_engine.campaign.matrix import THIS_OS, scenario_exclusion
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.run import Arm
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab
from quorum_engine.store.files import pretty, write_atomic

GRID_MANIFEST = "grid-manifest.json"


def write_grid_manifest(lab: Lab, path: Path) -> dict[str, Any]:
    arms = [Arm(name=name, agent=lab.agent(name)) for name in lab.agent_names()]
    cells, everything = [], Suite()
    for scenario in map(lab.scenario, lab.scenario_names()):
        for arm in arms:
            excluded = scenario_exclusion(scenario, arm, everything)
            for system in arm.agent.os_support:
                reason = excluded[0] if excluded else None if system == THIS_OS else "os"
                place = {"scenario": scenario.name, "agent": arm.name, "credential": "", "os": system}
                cells.append(place | {"eligible": reason is None, "skipped_reason": reason})
    manifest = {
        "schema_version": 1,
        "generated_at": iso(time.time()),
        "scenarios": lab.scenario_names(),
        "agents": lab.agent_names(),
        "cells": cells,
    }
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomic(path, pretty(manifest))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    return manifest
