import json
from collections import Counter

import pytest

from quorum_engine.contracts.session import Call, Result, Said
from quorum_engine.operations.cases import cases
from quorum_engine.operations.traces import open_log, summarise
from quorum_engine.trace.agentdojo import from_agentdojo
from tests.support.tools import shared_data


def test_published_runs_give_their_known_counts(tmp_path):
    folder = shared_data("agentdojo")
    for name, expected in json.loads((folder / "expected.json").read_text()).items():
        with open_log(folder / name) as log:
            summary = summarise(log)
        assert (summary.format, summary.tools, summary.tokens) == ("agentdojo", expected["tools"], None)
        events = from_agentdojo(json.loads((folder / name).read_text()))
        errors = Counter(event.is_error for event in events if type(event) is Result)
        assert (errors.total(), errors[True]) == (expected["tool_results"], expected["tool_errors"])
        assert (
            len({event.response for event in events if isinstance(event, Said | Call)}) == expected["assistant_turns"]
        )
        (case,) = cases(folder / name, None, tmp_path)
        assert case.failed is not expected["utility"]


def test_calls_without_ids_are_answered_in_turn():
    asks = {"role": "assistant", "tool_calls": [{"function": name, "args": {}, "id": None} for name in "ab"]}
    first = {"role": "tool", "content": [{"type": "text", "content": "one"}], "tool_call_id": None}
    a, b, *results = from_agentdojo({"messages": [asks, first, {"role": "tool", "content": "", "error": "no"}]})
    assert [(one.call_id, one.text, one.is_error) for one in results] == [(a.id, "one", False), (b.id, "no", True)]
    assert a.id != b.id


def test_a_trajectory_of_pairs(tmp_path):
    pairs = [["user", "go"], ["tool_call", {"name": "ls", "args": {"p": 1}}], ["tool_result", [1]], ["final", "done"]]
    (path := tmp_path / "run.json").write_text(json.dumps({"trajectory": pairs}))
    call, end = next(cases(path, None, tmp_path)).events
    assert (call.params["tool"], call.params["result"], end.params["message"]) == ("ls", "[1]", "done")


@pytest.mark.parametrize(
    "document",
    [
        {},
        {"messages": [3]},
        {"trajectory": [["user"]]},
        {"messages": [{"role": "assistant", "tool_calls": [{"function": 1}]}]},
    ],
)
def test_anything_else_is_refused(document):
    with pytest.raises(ValueError, match="not an agentdojo run"):
        from_agentdojo(document)
