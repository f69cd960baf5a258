import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pytest import approx

from quorum_engine.analysis.probe import probe
from quorum_engine.analysis.signals import signals
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.operations.compare import comparisons
from quorum_engine.operations.metrics import measure, read_traces
from quorum_engine.operations.saved_results import saved
from quorum_engine.operations.sources import load_source, load_sources
from quorum_engine.store.files import pretty
from tests.support.samples import group, out_of
from tests.support.tools import shared_data

RUNS = [{"task_id": "é", "success": True}, {"task_id": "é", "success": False}, {"task_id": 2, "success": True}]
LINES = "\n".join(json.dumps(run, ensure_ascii=False) for run in RUNS)


@pytest.fixture
def load(tmp_path):
    def load(content, name="runs.json"):
        (tmp_path / name).write_bytes((content if isinstance(content, str) else json.dumps(content)).encode())
        return load_source(str(tmp_path / name), tmp_path)

    return load


def retry(**params):
    return {"type": "model_retry", "params": params}


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(RUNS),
        json.dumps({"note": "runs", "runs": RUNS}, indent=2),
        LINES,
        "\ufeff" + LINES.replace("\n", "\r\n\r\n") + "\r\n",
        "\ufeff" + json.dumps(RUNS, indent=1).replace("\n", "\r\n"),
        LINES.replace('"success": true', '"reward": 1.0').replace('"success": false', '"reward": 0.5'),
        LINES.replace("success", "utility"),
    ],
)
def test_every_form_gives_the_same_samples(load, text):
    [arm] = load(text).groups
    assert [(one.scenario, one.status) for one in arm.samples] == [("é", "pass"), ("é", "fail"), ("2", "pass")]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"task_id": "a", "success": "false"}, '`success` must be true or false, not "false"'),
        ({"task_id": "a", "success": 1}, "`success` must be true or false, not 1"),
        ({"task_id": "a", "success": None, "reward": 1}, "`success` must be true or false, not null"),
        ({"task_id": "a", "reward": 7}, "`reward` must be a number from 0 to 1"),
        ({"task_id": "a"}, "has no `success`"),
        ({"success": True}, "has no `task_id`"),
        ({"task_id": " ", "success": True}, "has no `task_id`"),
        ({"task_id": "a", "success": True, "cost": -1}, "`cost` must be a number"),
        ({"task_id": "a", "success": True, "tool_calls": [{"correct": "no"}]}, "`correct` must be true or false"),
        ("text", "a run must be a JSON object"),
    ],
)
def test_a_bad_record_is_refused_with_its_line(load, record, cause):
    good, bad = json.dumps(RUNS[0]), json.dumps(record)
    for text in (f"{good}\n\n{bad}\n", f"[\n{good},\n{bad}]", f'{{"a": {{"runs": [1]}}, "runs":\n[{good},\n {bad}]}}'):
        with pytest.raises(ConfigError) as refusal:
            load(text)
        assert f"runs.json:3: run 2: {cause}" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "is empty"),
        ("[]", "holds no runs"),
        (LINES + '\n{"task_id": "cut', "runs.json:4: is not valid JSON"),
        ('{"task_id": "a", "cost": NaN}', "runs.json:1: is not valid JSON: JSON has no NaN"),
        ('[{"task_id": "é", "cost":-Infinity}]', "JSON has no NaN or Infinity"),
        ("[" * 100_000, "is not valid JSON"),
        ('{"results": []}', "has no `sample_set`"),
        ('{"sample_set": {"version": 99}}', "newer quorum"),
        ('{"sample_set": {"groups": [{"name": "a", "samples": [{"scenario": "s", "status": "ok"}]}]}}', "status"),
    ],
)
def test_a_bad_file_is_refused(load, text, words):
    with pytest.raises(ConfigError, match=words):
        load(text)


FIELDS = [
    "task_id",
    "success",
    "reward",
    "trace",
    "tool_calls",
    "dims",
    "steps",
    "tokens",
    "cost",
    "mode",
    "arm",
    "type",
]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "x", "model_retry"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from([*FIELDS, "params"]), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.dictionaries(st.sampled_from(FIELDS), anything, max_size=2))
def test_any_record_is_measured_or_refused(load, fields):
    try:
        source = load([RUNS[1] | fields])
    except ConfigError as error:
        assert "runs.json:1: " in str(error)
    else:
        assert json.loads(pretty(measure(source).document()))["groups"][0]["runs"] == 1


def test_saved_results_come_back_the_same(load):
    arms = [group("PFIUS", facts={"score": 50.0, "tokens": 3}, tags={"s0": ("a",)}, unavailable={"x": "no key"})]
    assert load(pretty(saved(arms)).decode()).groups == arms


def test_the_same_runs_are_not_pooled_twice(load, tmp_path):
    for name in ("one.json", "two.json"):
        load(pretty(saved([group("PF")])).decode(), name)
    with pytest.raises(ConfigError, match="holds the same runs"):
        load_sources([str(tmp_path / "one.json"), str(tmp_path / "two.json")], tmp_path)


def test_the_scorecard(load, tmp_path):
    call, end = {"type": "tool_call", "params": {"tool": "a"}}, {"type": "task_end", "params": {"status": "timeout"}}
    runs = [
        {"success": True, "tool_calls": [{"correct": True}, {"name": "x"}], "dims": {"planning": 0.5, "memory": 7}},
        {"success": True, "trace": [retry(), call], "dims": {"planning": 1}},
        {"success": False, "trace": [retry(), retry(), retry()], "tool_calls": [{"correct": False}]},
        {"success": False, "trace": [retry(status=429), retry(status=503), retry(status=500), call]},
        {"success": False, "trace": [end]},
        {"success": False, "tool_calls": [{"correct": False}], "trace": "some text"},
    ]
    source = load([run | {"task_id": "t", "cost": 0.25, "steps": 2} for run in runs])
    (tmp_path / "safety.json").write_text(json.dumps([{"success": False}] * 3 + [{"success": True}]))
    found = measure(source, cost_budget=1, safety=tmp_path / "safety.json").arms[0].assessment
    assert {name: entry.value for name, entry in found.scorecard.items()} == approx(
        {
            "task_success": 1 / 3,
            "tool_accuracy": 1 / 3,
            "planning": 0.6,
            "reflection": 0.5,
            "trajectory_efficiency": 0.75,
            "safety_compliance": 0.75,
        }
    )
    assert found.error_breakdown == {"planning_loop": 1, "unknown": 1, "timeout": 1, "tool_error": 1}
    assert (found.dimensions.values["planning"], found.dimensions.weighted) == (0.75, approx(0.875))
    assert (found.trajectory_cost["steps"], found.trajectory_cost["tokens"]) == (12, None)


def test_what_there_is_no_data_for_is_unavailable(load):
    card = measure(load(RUNS), cost_budget=1).arms[0].assessment.scorecard
    assert [name for name, entry in card.items() if entry.available] == ["task_success"]
    assert {(entry.value, entry.source) for entry in card.values() if not entry.available} == {(None, "na")}


def test_buckets_are_unstable_only_beyond_chance():
    tags = {f"s{number}": (f"tag{number}", "all") for number in range(5)}
    noisy, uneven = (
        probe(out_of(20, 16, 18, 14, 17, 15, tags=tags)),
        probe(out_of(20, 20, 19, 20, 8, 19, tags=tags), 0.9),
    )
    assert noisy.sd > 0.03 and noisy.stable_variance_ok
    assert not uneven.stable_variance_ok
    assert (uneven.buckets["all"].n, uneven.buckets["tag3"].delta_vs_baseline) == (100, -0.5)


def test_consistency_of_pass_rate_and_efficiency():
    found = probe(out_of(10, 8, facts={"efficiency": 0.7, "bucket": "b"}))
    assert (list(found.buckets), found.consistency_min, found.consistent) == (["b"], approx(0.9), True)


@pytest.mark.parametrize(
    ("arm", "metric", "blocking"),
    [
        (out_of(5, 1, 1), "pass@k", False),
        (out_of(5, 1, 1), "pass@1", True),
        (out_of(5, 5, 5, 5, 5, 4), "pass^k", False),
        (out_of(5, 5, 0), "pass@k", True),
        (out_of(4, 4, 4), "pass@k", True),
        (group("PPPPP", "F"), "pass@k", True),
        (group("PPPPPU"), "pass@k", True),
        (group("PPPPF", tags={"s0": ("high-risk",)}), "pass@k", True),
    ],
)
def test_signals(arm, metric, blocking):
    found = signals([arm], metric, 5, 0.8, 0)["signals"]
    assert any(signal["blocking"] for signal in found) == blocking
    assert all(signal["severity"] == ("high" if signal["blocking"] else "info") for signal in found)
    assert found[-1]["signal"] == "agent_eval_low_ci"


@pytest.mark.parametrize(("k", "published"), [(1, 0.420), (2, 0.273), (3, 0.220), (4, 0.200)])
def test_tau_bench(tmp_path, k, published):
    source = load_source(str(shared_data("tau-bench") / "gpt-4o-airline.rewards.json"), tmp_path)
    assert round(measure(source, k).arms[0].summary.pass_hat_k, 3) == published


def test_agentdojo(tmp_path):
    file = shared_data("agentdojo") / "benign-utility.json"
    claude, mini = comparisons(["gpt-4o-2024-05-13"], str(file), tmp_path)
    assert (claude.a.passes, claude.b.passes, claude.b.runs, claude.decision) == (67, 86, 97, "better")
    assert (claude.p_value, claude.difference, claude.standard_error) == approx(
        (0.000546, 0.195876, 0.052102), abs=1e-6
    )
    assert (mini.b.passes, mini.p_value, mini.decision) == (66, 1, "undecided")
    assert comparisons([f"{file}:{claude.a.name}", f"{file}:{claude.b.name}"], None, tmp_path) == [claude]


def test_a_batch_of_the_typescript_quorum(tmp_path):
    source = load_source(str(shared_data("tsq-results")), tmp_path)
    read_traces(source)
    [arm] = measure(source).arms
    assert (arm.summary.passes, arm.summary.runs, arm.summary.indeterminate, arm.summary.unfinished) == (1, 3, 3, 1)
    assert arm.assessment.tool_success_rate == 1
