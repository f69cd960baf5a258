import json
import time

import pytest

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.store import runs
from quorum_engine.store.targets import find_batch, find_target
from tests.support.labs import write

VERDICT = {"schema": 1, "final": "pass", "final_reason": "fine"}


def test_runs_under_a_frozen_clock_and_a_repeated_nonce_get_their_own_folders(tmp_path, monkeypatch):
    nonces, moment = iter([b"aa", b"aa", b"bb"]), time.gmtime(0)
    monkeypatch.setattr(runs.time, "gmtime", lambda: moment)
    monkeypatch.setattr(runs.os, "urandom", lambda _: next(nonces))
    names = [runs.allocate(tmp_path, "a").name for _ in range(2)]
    assert names == ["a-19700101T000000Z-6161", "a-19700101T000000Z-6262"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not JSON"),
        (json.dumps(VERDICT | {"final": "ok"}), "final: "),
        (json.dumps(VERDICT | {"schema": 2}), "newer"),
    ],
)
def test_a_malformed_verdict_is_named(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=f"verdict.json: .*{cause}"):
        runs.read_verdict(write(tmp_path, {"verdict.json": text}))


def test_targets(tmp_path):
    write(
        tmp_path, {"tidy-claude-1/verdict.json": "{}", "live-1/phase.json": "{}", "batches/batch-1-9c1e/batch.json": ""}
    )
    run, batch = tmp_path / "tidy-claude-1", tmp_path / "batches/batch-1-9c1e"
    for target in (None, "tidy", run.name, str(run), str(run / "verdict.json")):
        assert find_target(target, tmp_path) == run
    for target in (batch.name, "9c1e", str(batch)):
        assert find_target(target, tmp_path) == find_batch(target, tmp_path) == batch
    for target, cause in (("live-1", "no verdict yet"), ("tid", "no batch, run or scenario")):
        with pytest.raises(ConfigError, match=cause):
            find_target(target, tmp_path)
