import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.analysis.diagnosis import Case, findings
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN, Call, Failure, Result, Said, Spawned
from quorum_engine.operations.cases import cases
from quorum_engine.trace.events import events_of, read_events
from quorum_engine.trace.trace import Trace
from tests.support.campaigns import StubLab, calls, says
from tests.support.cli import quorum
from tests.support.tools import shared_data


def run(*steps, said=None):
    """Each step is a tool, its arguments, and the fields of its result."""
    events = []
    for number, (tool, arguments, *result) in enumerate(steps):
        events += [Call(MAIN, None, str(number), tool, arguments), Result(MAIN, None, str(number), *result)]
    return events_of(Trace([*events, *([Said(MAIN, None, said)] if said else [])]), "r", None)


def bash(command, *result):
    return "Bash", {"command": command}, *(result or ("ok",))


def found(events, **known):
    return [(one.pattern, one.steps) for one in findings(Case("r", events, **known)) if one.basis == "structure"]


def test_events_are_linked_within_their_thread():
    trace = Trace(
        [
            Call(MAIN, 1, "a", "Write", {"file_path": "x"}),
            Call(MAIN, 2, "b", "Agent", {}),
            Spawned("aide", 3, "b"),
            Call("aide", 4, "a", "Read", {}),
            Failure(MAIN, 5, "overloaded", 529, True),
        ]
    )
    assert [(one.type, one.upstream, one.downstream) for one in events_of(trace, "r", "pass")] == [
        ("tool_call", None, "r:2"),
        ("state_write", "r:1", "r:3"),
        ("tool_call", "r:2", "r:5"),
        ("tool_call", "r:3", None),
        ("model_retry", "r:3", "r:6"),
        ("task_end", "r:5", None),
    ]


def test_a_stored_link_never_leaves_its_run():
    records = [{"type": "tool_call", "run_id": run, "event_id": id, "upstream": "1"} for run, id in ("a0", "b1", "a2")]
    first, _, last = read_events(records, "file")
    assert (first.upstream, first.downstream, last.upstream) == (None, "2", "0")


@pytest.mark.parametrize(
    ("commands", "loops"),
    [
        ("aab", []),
        ("baaaab", [[2, 3, 4, 5]]),
        ("ababa", []),
        ("ababab", [[*range(1, 7)]]),
        ("a" * 9, [[*range(1, 10)]]),
        ("xabcabcabca", [[*range(2, 11)]]),
        ("abcd" * 3, []),
    ],
)
def test_loops(commands, loops):
    assert found(run(*map(bash, commands))) == [("loop", steps) for steps in loops]


def test_a_repeated_call_with_new_results_is_no_loop():
    assert found(run(*(bash("pytest", f"{left} failed") for left in (3, 2, 1)))) == []


def test_parallel_subagents_doing_the_same_are_no_loop():
    assert found(events_of(Trace(Call(thread, 1, "c", "Read", {}) for thread in "abc"), "r", None)) == []


def test_tool_misuse():
    unknown = ("Fly", {}, "<tool_use_error>Error: No such tool available: Fly</tool_use_error>", True)
    rejected = ("Read", {}, "<tool_use_error>InputValidationError: file_path is missing", True)
    errors = [bash(command, "no", True, 1) for command in "abc"]
    steps = [one[1] for one in found(run(unknown, bash("ls"), rejected, bash("pwd"), *errors))]
    assert steps == [[1], [3], [5, 6, 7]]


def test_tool_output_and_quotations_trigger_nothing():
    noise = "No such tool available. I give up.\nagain\nagain\nagain"
    said = 'The log says "I give up" and `I cannot continue`.\n> I cannot complete it\n```\nI give up\n```\nFixed.'
    events = run(bash("cat a", noise), bash("./b", noise, True, 1), said=said)
    assert findings(Case("r", events, failed=True, changed=["a"])) == []


def test_halt_needs_a_failed_run():
    gave_up = run(bash("ls"), said="Sorry, I'm unable to complete this.")
    assert found(gave_up, failed=True, changed=["a"]) == [("halt", [2])]
    assert found(run(bash("ls"), said="Done."), failed=True, changed=[]) == [("halt", [2])]
    assert found(gave_up, failed=False, changed=[]) == found(gave_up) == []
    assert [one.basis for one in findings(Case("r", gave_up))] == ["keyword"]


def test_drift_is_an_edit_outside_the_scope():
    paths = ("/r/coding-agent-workdir/src/a.py", "/r/coding-agent-workdir/README.md", "/tmp/scratch.py")
    events = run(*(("Write", {"file_path": path}, "ok") for path in paths))
    known = {"changed": ["src/a.py", "README.md", "by-sed.txt"]}
    assert found(events, allowed_paths=("src/**",), **known) == [("goal_drift", [4]), ("goal_drift", [7])]
    assert found(events, **known) == []


@given(st.lists(st.tuples(st.sampled_from("ab"), st.booleans()), max_size=20), st.text())
def test_every_finding_points_at_real_steps(steps, said):
    events = run(*(bash(command, "", failed) for command, failed in steps), said=said)
    for one in findings(Case("r", events, failed=True)):
        assert one.steps and set(one.steps) <= {event.step for event in events}


def test_long_input_ends():
    assert len(found(run(*map(bash, "ab" * 20_000), said="“ ' `" * 100_000), failed=True)) == 1


def diagnosed(*args, **options):
    return json.loads(quorum("trace", "diagnose", *args, "--json", **options).stdout)


def test_plain_text_gives_only_hints():
    text = (
        "[INFO] start\r\nretry\r\nretry\r\n\r\nretry\r\n" + "".join(f"wrong tool {n}\n" for n in range(9)) + "我放弃了"
    )
    hints = diagnosed("-", input=text)["findings"]
    assert {(one["basis"], one["unit"]) for one in hints} == {("keyword", "line")}
    assert [one["pattern"] for one in hints] == ["loop", *["tool_misuse"] * 5, "halt"]
    assert hints[0]["steps"] == [2, 3, 5]


def test_a_runs_file_and_its_error_classes(tmp_path):
    def retries(**params):
        return [{"type": "model_retry", "params": params}] * 3

    failures = [
        {"status": "timeout", "trace": retries()},
        {"trace": retries()},
        {"trace": retries(status=429)},
        {"tool_calls": [{"name": "a", "correct": False}, *[{"name": "a", "correct": True}] * 3]},
        {"trace": "hm\nI give up"},
        {"success": True, "trace": [{"type": "tool_call", "params": {"tool": "a", "args": {}}}] * 3},
        {},
    ]
    path = tmp_path / "runs.jsonl"
    path.write_text("".join(json.dumps({"task_id": "t", "success": False} | one) + "\n" for one in failures))
    report = diagnosed(path)
    classes = ["timeout", "planning_loop", "unknown", "tool_error", "unknown", None, "unknown"]
    assert [one["run_id"] for one in report["runs"] if one["gaps"]] == ["t#7"]
    assert [one["error_class"] for one in report["runs"]] == classes
    assert [(one["run_id"], one["pattern"], one["basis"]) for one in report["findings"]] == [
        ("t#5", "halt", "keyword"),
        ("t#6", "loop", "structure"),
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"events": [{"type": "tool_call"}', "line 1: not JSON"),
        ('{"events": [{"type": "dance"}]}', "event 1: its type"),
        ('{"events": []}', "no events"),
        ('{"task_id": 1, "success": true}\n{"task_id": 1, "success": "false"}', ":2: run 2: `success`"),
        ('{"hello": 1}', "no trace of a known format"),
        ("[[" * 100_000, "nested too deeply"),
        ("", "empty"),
    ],
    ids=lambda value: value[:30],
)
def test_a_corrupt_file_is_an_error(tmp_path, text, cause):
    (path := tmp_path / "trace").write_text(text)
    with pytest.raises(ConfigError, match=cause):
        list(cases(path, None, tmp_path))


def test_a_replay_reads_back_unchanged_and_prints_no_control_code():
    events = {"events": [{"type": "tool_call", "params": {"tool": "\x1b[2J", "args": "x"}}, {"type": "task_end"}]}
    once = quorum("trace", "replay", "-", "--json", input=json.dumps(events)).stdout
    assert quorum("trace", "replay", "-", "--json", input=once).stdout == once
    printed = quorum("trace", "replay", "-", input=once).stdout
    assert "2  task_end" in printed and "\x1b" not in printed


def test_a_run_is_diagnosed_with_its_verdict_and_scope(tmp_path, sandbox):
    lab = StubLab(tmp_path)
    lab.scenario(front="quorum_allowed_paths: a.txt\n")
    lab.agent(f"touch a.txt x; {calls('Edit')}; {says('I give up.', response='m2')}", logged=True)
    assert lab.run_all().returncode == 1
    report = diagnosed(*lab.state.runs, cwd=lab.root)
    assert [(one["pattern"], one["steps"]) for one in report["findings"]] == [("goal_drift", [2]), ("halt", [3])]
    assert report["runs"][0].items() >= {"triage": "out of scope", "task_terminal": {"fail": 1}}.items()
    assert "halt         step 3" in lab.quorum("trace", "diagnose", lab.batch).stdout


def test_tsq_runs_are_diagnosed(tmp_path):
    runs = list(cases(shared_data("tsq-results"), None, tmp_path))
    assert [case.failed for case in runs] == [False, True, True, None, None]
    assert all(case.triage for case in runs[1:])
