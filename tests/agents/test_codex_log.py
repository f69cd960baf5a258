import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.agents.codex import javascript
from quorum_engine.agents.codex.dialect import CodexDialect
from quorum_engine.contracts.session import MAIN, Result, Spawned
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.trace import Trace
from tests.support.events import doings, of_kind
from tests.support.rig import trace_of

PATCH = "*** Begin Patch\n*** Add File: new.txt\n+hi\n*** Update File: src/old.txt\n@@\n-a\n+b\n*** End Patch"
FILES = [("Write", "/project/new.txt"), ("Edit", "/project/src/old.txt")]


def row(kind, **payload):
    return {"timestamp": "2026-03-01T10:00:00Z", "type": kind, "payload": payload}


def header(id="parent", **more):
    return row("session_meta", id=id, cwd="/project", **more)


def total(tokens):
    return row("event_msg", type="token_count", info={"total_token_usage": {"input_tokens": tokens}})


def call(id, name, **arguments):
    return row("response_item", type="function_call", call_id=id, name=name, arguments=json.dumps(arguments))


def custom(id, name, text):
    return row("response_item", type="custom_tool_call", call_id=id, name=name, input=text)


def output(id, text):
    return row("response_item", type="function_call_output", call_id=id, output=text)


def ran(command):
    item = {"type": "CommandExecution", "id": f"exec-{command}", "command": ["/bin/bash", "-c", command]}
    return row("event_msg", type="item_completed", item=item)


@pytest.fixture
def older(tmp_path):
    return lambda *rows: trace_of("codex", tmp_path, {"rollout-1.jsonl": [header(), *rows]})


@pytest.fixture
def newer(tmp_path):
    return lambda *rows: trace_of("codex", tmp_path, {"rollout-1.jsonl": [header(history_mode="paginated"), *rows]})


@pytest.mark.parametrize(("totals", "tokens"), [([500, 500, 500, 1200], 1200), ([500, 900, 200, 300], 1200)])
def test_running_totals_count_once_even_if_they_start_again(older, totals, tokens):
    assert older(row("event_msg", type="token_count", info=None), *map(total, totals)).tokens == Tokens(tokens)


@pytest.mark.parametrize("child_first", [False, True])
@pytest.mark.parametrize("replayed", [[100, 400], [400]])
@pytest.mark.parametrize(
    "link", [{"parent_thread_id": "parent"}, {"source": {"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}}}]
)
def test_a_childs_copy_of_its_parents_history_counts_once(link, replayed, child_first):
    spawn = call("c1", "spawn_agent", message="Go on.")
    parent = [header(), total(100), spawn, output("c1", '{"agent_id": "child"}'), total(400)]
    child = [header("child", **link), header(), spawn, *map(total, replayed), call("c2", "shell", command=["ls"])]
    files = [("parent", parent), ("child", [*child, total(470)])][:: -1 if child_first else 1]
    dialect = CodexDialect()

    trace = Trace(event for name, rows in files for record in rows for event in dialect.read(name, record))
    trace.extend(dialect.finish())

    assert trace.tokens == Tokens(470)
    assert sorted((call.thread, call.name) for call in trace.calls) == [("child", "Bash"), (MAIN, "Agent")]
    assert [(link.thread, link.call_id) for link in of_kind(trace, Spawned)] == [("child", "c1")]


def test_a_marked_copy_sets_the_start_of_the_childs_total(tmp_path):
    rows = [header("child", parent_thread_id="gone", subagent_history_start_ordinal=2), total(400), total(470)]
    numbered = [{**record, "ordinal": ordinal} for ordinal, record in enumerate(rows)]

    assert trace_of("codex", tmp_path, {"rollout-2.jsonl": numbered}).tokens == Tokens(70)


@pytest.mark.parametrize(
    "record",
    [
        custom("c", "apply_patch", PATCH),
        call("c", "apply_patch", input=PATCH),
        call("c", "shell", command=["apply_patch", PATCH]),
        call("c", "shell", command=["bash", "-lc", f"apply_patch <<'EOF'\n{PATCH}\nEOF\n"]),
        call("c", "exec_command", cmd=f"cd project && apply_patch <<EOF\n{PATCH}\nEOF", workdir="/"),
        custom("c", "exec", f"const patch = String.raw`{PATCH}`;\nawait tools.apply_patch(patch);"),
    ],
)
def test_a_patch_is_one_call_for_each_file_however_it_is_sent(older, record):
    assert doings(older(record)) == FILES


def test_a_patch_that_only_its_item_reveals_is_a_write(newer):
    item = {"type": "FileChange", "id": "c", "changes": {"/project/a": {"type": "add", "content": "x\n"}}}

    trace = newer(call("c", "exec_command", cmd="unusual"), row("event_msg", type="item_completed", item=item))

    assert doings(trace) == [("Bash", "unusual"), ("Write", "/project/a")]
    assert trace.calls[0].id != trace.calls[1].id


def test_older_rows_give_prompts_commands_and_exit_codes(older):
    trace = older(
        row("turn_context", model="gpt-5-codex"),
        row("event_msg", type="user_message", message="Test it."),
        call("c1", "shell", command=["bash", "-lc", "pytest -q"]),
        output("c1", json.dumps({"output": "1 failed", "metadata": {"exit_code": 1}})),
        call("c2", "shell_command", command="cat log"),
        output("c2", "Exit code: 0\nWall time: 0 seconds\nOutput:\nExit code: 9\nunexpected status 429"),
        row("response_item", type="local_shell_call", call_id="c3", action={"command": ["rg", "a b"]}),
        total(10),
    )

    assert [prompt.text for prompt in trace.prompts] == ["Test it."]
    assert doings(trace) == [("Bash", "pytest -q"), ("Bash", "cat log"), ("Bash", "rg 'a b'")]
    assert [(result.is_error, result.exit_code) for result in of_kind(trace, Result)] == [(True, 1), (False, 0)]
    assert [usage.model for usage in trace.usage.values()] == ["gpt-5-codex"]
    assert trace.last_failure is None


def test_a_script_without_items_is_read_from_its_text(older):
    script = """
        // tools.exec_command({cmd: "only a comment"})
        const note = "tools.exec_command({cmd: 'only text'})";
        await tools.update_plan({plan: [{step: "Test", status: "pending"}]});
        for (const name of names) await tools.exec_command({cmd: "pytest " + name});
        await tools.exec_command({'cmd': 'git commit -m "it\\'s done"'});
    """

    assert doings(older(custom("c", "exec", script))) == [
        ("TodoWrite", None),
        ("Bash", '"pytest " + name'),
        ("Bash", 'git commit -m "it\'s done"'),
    ]


def test_recorded_scripts_give_the_calls_that_started_in_that_order(tmp_path):
    rows = map(json.loads, Path(__file__).with_name("codex-scripts.jsonl").read_text().splitlines())

    trace = trace_of("codex", tmp_path, {"rollout-1.jsonl": rows})

    assert doings(trace) == [
        ("Skill", "demo:greet"),
        ("Bash", "echo a; exit 3"),
        ("Bash", "echo b; exit 3"),
        ("Edit", "/project/nope.txt"),
        ("Bash", "sleep 1; echo late"),
        ("Bash", "sleep 100"),
        ("Write", "/project/h.txt"),
        ("Bash", "sleep 1"),
        ("wait", None),
        ("Bash", "echo second"),
        ("exec", None),
    ]
    results = {result.call_id: result for result in of_kind(trace, Result)}
    assert [results[call.id].is_error for call in trace.calls[1:7]] == [True, True, True, False, True, False]
    assert results[trace.calls[4].id].text == "late\n"


def test_a_killed_script_gives_the_command_that_was_running_and_no_later_one(newer):
    script = "".join(f'await tools.exec_command({{cmd: "{name}"}});' for name in ("first", "second", "third"))

    assert doings(newer(custom("c", "exec", script), ran("first"))) == [("Bash", "first"), ("Bash", "second")]


@pytest.mark.parametrize(("later", "command"), [([], "serve ${port}"), ([ran("serve 80")], "serve 80")])
def test_a_computed_command_that_outlives_its_script_counts_once(newer, later, command):
    script = custom("c", "exec", "text(await tools.exec_command({cmd: `serve ${port}`}))")

    assert doings(newer(script, output("c", 'Script completed\nOutput:\n{"session_id":7}'), *later)) == [
        ("Bash", command)
    ]


@pytest.mark.parametrize(
    ("error", "status"),
    [
        ({"message": "Out of quota.", "codex_error_info": "usage_limit_exceeded"}, 429),
        ({"message": "No.", "codex_error_info": {"http_connection_failed": {"http_status_code": 401}}}, 401),
        ({"message": "unexpected status 503 Service Unavailable", "codex_error_info": "other"}, 503),
        ({"message": "stream disconnected"}, None),
    ],
)
def test_a_failed_turn_gives_its_status(newer, error, status):
    assert newer(row("event_msg", type="task_complete", error=error)).last_failure.status == status


@given(st.text(), st.booleans())
def test_any_command_survives_the_trip_through_javascript(command, escaped):
    source = f"await tools.exec_command({{cmd: {json.dumps(command, ensure_ascii=escaped)}, tty: true}})"

    assert javascript.parse(source).calls == [("exec_command", {"cmd": command, "tty": True})]


@given(st.lists(st.sampled_from([*"()[]{},:;=`'\"\\\n", "tools.f(", "const x = ", "x", "/*", "${"]), max_size=40))
def test_broken_javascript_is_read_as_far_as_it_goes(pieces):
    assert len(javascript.parse("".join(pieces)).calls) <= pieces.count("tools.f(")


def test_a_script_that_nests_too_deeply_is_unreadable(newer):
    assert newer(custom("c", "exec", "tools.f(" * 100_000)).unreadable
