"""Results that an earlier release stored open whole. `printed.json` is what that release printed for them."""

import json
import shutil
from pathlib import Path

import pytest

from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.plan_file import read_plan
from quorum_engine.store.targets import batches
from tests.support.cli import quorum

RELEASES = sorted(Path(__file__).with_name("released").iterdir())


def narrowed(new, old):
    """Without the keys that were added since."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: narrowed(new[key], old[key]) for key in old.keys() & new.keys()}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(narrowed, new, old))
    return new


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_batch_reads_as_it_did_and_takes_new_events(release, tmp_path):
    shutil.copytree(release / "stored", tmp_path / "results")
    (batch_dir,) = batches(tmp_path / "results")
    assert "$1.00" in quorum("show", batch_dir, cwd=tmp_path).stdout
    assert list(read_plan(batch_dir).arms) == list(load_state(batch_dir).arms)

    failed = next(run for run in load_state(batch_dir).runs.values() if run.notes)
    assert quorum("note", failed.id, "still so", cwd=tmp_path).returncode == 0
    assert load_state(batch_dir).runs[failed.id].notes == ("it did nothing", "still so")
    shutil.copytree(release / "stored", tmp_path / "results", dirs_exist_ok=True)
    for command, printed in json.loads((release / "printed.json").read_text()).items():
        assert narrowed(json.loads(quorum(command, batch_dir.name, "--json", cwd=tmp_path).stdout), printed) == printed
