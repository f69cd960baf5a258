import json

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.session import (
    MAIN,
    Call,
    Failure,
    Notice,
    Prompt,
    Result,
    Said,
    Spawned,
    Unreadable,
    Usage,
)
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.trace.atif import to_atif
from quorum_engine.trace.atif_import import from_atif
from quorum_engine.trace.session_file import as_record, decode, encode
from quorum_engine.trace.trace import Trace
from tests.support.tools import shared_data

TOKENS = Tokens(input=100, cache_create=20, cache_read=3000, output=7, cache_create_1h=5)

threads = st.sampled_from([MAIN, "a", "b"])
times = st.none() | st.floats(1e9, 1e9 + 0.01)
ids = st.sampled_from("123")
words = st.text(max_size=4)
counts = st.integers(0, 99)
events = st.one_of(
    st.builds(Prompt, threads, times, words),
    st.builds(Said, threads, times, words, st.none() | ids, st.booleans()),
    st.builds(Call, threads, times, ids, words, st.dictionaries(words, words, max_size=2), st.none() | ids),
    st.builds(Result, threads, times, ids, words, st.booleans(), st.none() | counts),
    st.builds(Usage, threads, times, ids, st.just("m"), st.builds(Tokens, counts, counts, counts, counts, counts)),
    st.builds(Spawned, st.sampled_from("ab"), times, ids),
    st.builds(Failure, threads, times, words, st.none() | counts, st.booleans()),
    st.builds(Notice, threads, times, words),
    st.builds(Unreadable, threads, times, words),
)


def written(events, **options):
    return to_atif(Trace(events), agent="any", version=None, model=None, **options)


def story(trace):
    kept = (as_record(event) for event in trace.in_order())
    return [
        {key: value for key, value in record.items() if key not in ("time", "response")}
        for record in kept
        if record["type"] not in ("usage", "spawned", "opened")
    ]


@given(st.lists(events, max_size=25))
def test_a_trajectory_gives_back_what_checks_need(events):
    trace = Trace([*events, Notice(MAIN, None, "the end")])
    again = from_atif(orjson.loads(orjson.dumps(written(trace.events))))

    assert story(again) == story(trace)
    assert {key: u.tokens for key, u in again.usage.items()} == {key: u.tokens for key, u in trace.usage.items()}


@given(events)
def test_the_session_file_gives_back_each_event(event):
    assert decode(encode(event)) == event


@pytest.mark.parametrize("line", [b"", b"{", b"[]", b'{"type": "new"}', b'{"type": "said"}', b'{"type": []}'])
def test_other_lines_of_the_session_file_are_passed_over(line):
    assert decode(line) is None


def test_a_response_is_one_step_with_standard_metrics():
    document = written(
        [
            Prompt(MAIN, 1.0, "Go."),
            Said(MAIN, 2.0, "Hm.", "r", reasoning=True),
            Said(MAIN, 2.0, "Looking.", "r"),
            Call(MAIN, 2.0, "c1", "Read", {}, "r"),
            Result(MAIN, 3.0, "c1", "text"),
            Call(MAIN, 3.0, "c2", "Bash", {}, "r"),
            Usage(MAIN, 3.0, "r", "m", TOKENS),
        ],
        charges=[Charge("m", TOKENS, 0.25, response_id="r"), Charge("m", TOKENS, 0.5, response_id="title")],
    )

    user, agent = document["steps"]
    assert (document["schema_version"], "metrics" in user) == ("ATIF-v1.8", False)
    assert (agent["message"], agent["reasoning_content"], len(agent["tool_calls"])) == ("Looking.", "Hm.", 2)
    assert agent["observation"]["results"][0]["source_call_id"] == "c1"
    assert agent["metrics"].items() >= {"prompt_tokens": 3120, "cached_tokens": 3000, "cost_usd": 0.25}.items()
    assert document["final_metrics"]["total_cost_usd"] == 0.75


def test_an_unknown_cost_is_left_out():
    charges = [Charge("m", TOKENS, 0.25), Charge("zzz-9", TOKENS, None)]

    assert written([Said(MAIN, None, "Only talk.")], charges=charges)["final_metrics"] == {"total_steps": 1}


def test_a_subagent_is_linked_to_its_call_even_before_that_returns():
    events = [Call(MAIN, 1.0, "c", "Agent", {}), Spawned("child", 2.0, "c"), Call("child", 3.0, "c", "Bash", {})]
    document = written(events)

    (link,) = document["steps"][0]["observation"]["results"][0]["subagent_trajectory_ref"]
    assert link["trajectory_id"] == document["subagent_trajectories"][0]["trajectory_id"] == "child"
    assert [(e.thread, e.call_id) for e in from_atif(document).events if type(e) is Spawned] == [("child", "c")]


def test_an_empty_session_has_no_trajectory():
    assert written([]) is None


def test_deeply_nested_arguments_can_still_be_written():
    call = Call(MAIN, None, "c", "Bash", orjson.loads('{"command": "ls", "x": ' + "[" * 900 + "]" * 900 + "}"))

    assert b'"ls"' in orjson.dumps(written([call]))
    assert decode(encode(call)).arguments["command"] == "ls"


@pytest.mark.parametrize(
    ("extra", "tsq", "tokens"),
    [
        ({}, False, Tokens(input=60, cache_read=40, output=7)),
        ({}, True, Tokens(input=100, cache_read=40, output=7)),
        ({"cache_write": 5}, False, Tokens(input=100, cache_create=5, cache_read=40, output=7)),
    ],
)
def test_the_typescript_variant_counts_cache_reads_apart(extra, tsq, tokens):
    metrics = {"prompt_tokens": 100, "cached_tokens": 40, "completion_tokens": 7}

    assert from_atif({"steps": [{"source": "agent", "metrics": metrics, "extra": extra}]}, tsq=tsq).tokens == tokens


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"steps": [3]},
        {"steps": [{"source": "agent", "tool_calls": [{"function_name": 3}]}]},
        {"steps": [], "final_metrics": {"total_prompt_tokens": 2**63}},
        {"steps": [], "session_id": ["x"]},
        {"steps": [{"source": "agent", "tool_calls": [{"function_name": "f", "extra": {"native_name": {"a": 1}}}]}]},
        {"steps": [{"source": "agent", "observation": {"results": [{"content": "", "extra": {"exit_code": 10**30}}]}}]},
    ],
)
def test_other_json_is_refused(document):
    with pytest.raises(ValueError, match="not an ATIF trajectory"):
        from_atif(document)


def test_harbors_own_trajectories_give_their_recorded_totals():
    folder = shared_data("atif")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        trace, totals = from_atif(json.loads((folder / name).read_text())), expected["final_metrics"]
        assert len(trace.calls) == expected["tool_calls"]
        assert trace.tokens == Tokens(input=totals["total_prompt_tokens"], output=totals["total_completion_tokens"])
