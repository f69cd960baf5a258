import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.session import MAIN, Failure, Result, Spawned
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.operations.traces import open_log, trajectory
from quorum_engine.trace.documents import read_items
from quorum_engine.trace.otel import from_otel
from quorum_engine.trace.spans import read_spans
from quorum_engine.trace.trace import Trace
from tests.support.tools import shared_data

USED = {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.output_tokens": 7, "gen_ai.usage.cache_read.input_tokens": 60}
TOOL = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "search", "gen_ai.tool.call.arguments": '{"q":1}'}
AGENT = {"gen_ai.operation.name": "invoke_agent"}


def span(id, parent, start, attributes, *, lasts=1, **more):
    def nanoseconds(second):
        return str((1_800_000_000 + second) * 10**9)

    pairs = [
        {"key": key, "value": {"intValue" if isinstance(value, int) else "stringValue": str(value)}}
        for key, value in attributes.items()
    ]
    times = {"startTimeUnixNano": nanoseconds(start), "endTimeUnixNano": nanoseconds(start + lasts)}
    return {"traceId": "t", "spanId": id, "parentSpanId": parent, "name": id, "attributes": pairs, **times, **more}


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}


def read(path, format=None):
    with open_log(path, format) as log:
        assert log.format == "otel"
        return Trace(log.events)


@pytest.mark.parametrize("name", ["adk-helm.tempo-otlp.json", "openai-agents.genai-flat.json"])
def test_published_traces_give_their_known_counts(name):
    path = shared_data("otel") / name
    expected, trace = json.loads(path.with_name("expected.json").read_text())[name], read(path)
    assert len(read_spans(read_items(path))) == expected["spans"]
    assert len(trace.usage) == expected["model_calls"]
    assert [call.name for call in trace.calls] == expected["tools_in_start_order"]
    assert trace.tokens == Tokens(input=expected["input_tokens"], output=expected["output_tokens"])
    assert len(trace.prompts) == len(trace.replies) == 1
    with open_log(path) as log:
        assert trajectory(log)["final_metrics"]["total_prompt_tokens"] == expected["input_tokens"]


SPANS = [span("outer", "", 0, USED, lasts=9), span("chat", "outer", 1, USED), span("tool", "outer", 3, TOOL)]
SAVED = {
    "one document": json.dumps(otlp(*SPANS)),
    "indented, with a BOM and CRLF": "\ufeff" + json.dumps(otlp(*SPANS), indent=2).replace("\n", "\r\n"),
    "a request a line": "\n\n".join(json.dumps(otlp(one)) for one in reversed(SPANS)),
    "a list": json.dumps(SPANS, indent=1),
    "spans run together": "\n".join(json.dumps(one, indent=4) for one in SPANS),
    "exported twice": json.dumps(otlp(*SPANS, *SPANS)),
}


@pytest.mark.parametrize("text", SAVED.values(), ids=SAVED)
def test_usage_counts_once_however_the_spans_were_saved(tmp_path, text):
    (path := tmp_path / "spans.json").write_bytes(text.encode())
    trace = read(path)
    assert trace.tokens == Tokens(input=40, cache_read=60, output=7)
    assert [(call.name, call.arguments) for call in trace.calls] == [("search", {"q": 1})]


def test_openinference_spans_and_errors():
    model = {"openinference.span.kind": "LLM", "llm.token_count.prompt": 5, "llm.token_count.completion": 2}
    model |= {"llm.input_messages.0.message.role": "user", "llm.input_messages.0.message.content": "hi"}
    model |= {"llm.output_messages.0.message.content": "hello"}
    tool, error = {"openinference.span.kind": "TOOL", "tool.name": "ls"}, {"code": 2, "message": "boom"}
    limited = span("c", "", 4, {"gen_ai.operation.name": "chat", "error.type": "429"}, status=error)
    trace = Trace(from_otel([span("a", "", 0, model), span("b", "", 2, tool, status=error), limited]))
    assert (trace.prompts[0].text, trace.replies[0].text, trace.tokens) == ("hi", "hello", Tokens(input=5, output=2))
    assert [(event.text, event.is_error) for event in trace.events if type(event) is Result] == [("boom", True)]
    assert [event.status for event in trace.events if type(event) is Failure] == [429]


def test_a_span_is_no_tool_for_its_name_alone():
    assert from_otel([span("call_llm_tool", "", 0, {})]) == []


def test_an_agent_under_a_tool_is_a_subagent():
    spans = [span("lead", "", 0, AGENT, lasts=9), span("ask", "lead", 1, TOOL, lasts=5)]
    trace = Trace(from_otel([*spans, span("aide", "ask", 2, AGENT, lasts=3), span("look", "aide", 3, TOOL)]))
    assert [call.thread for call in trace.calls] == [MAIN, "aide-1"]
    assert [(event.thread, event.call_id) for event in trace.events if type(event) is Spawned] == [("aide-1", "ask")]


def test_deep_and_circular_parents_end():
    chain = [span(f"s{n}", f"s{(n + 1) % 5000}", n, {}) for n in range(5000)]
    assert Trace(from_otel([*chain, span("chat", "s0", 1, USED)])).tokens.output == 7


def test_a_cut_off_export_is_refused(tmp_path):
    (path := tmp_path / "spans.jsonl").write_text(SAVED["a request a line"][:-20])
    with pytest.raises(ConfigError, match="line 5: not JSON"):
        read(path)


ANY = st.recursive(
    st.none() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["key", "value", "code"]), inner),
    max_leaves=4,
)


@given(
    st.dictionaries(st.sampled_from([*SPANS[0], "status", "context"]), ANY),
    st.dictionaries(st.sampled_from([*USED, *TOOL]), ANY),
)
def test_malformed_spans_are_read_or_refused(fields, attributes):
    with suppress(ValueError):
        events = from_otel([SPANS[2] | fields, SPANS[1] | {"attributes": attributes}])
        assert all(isinstance(call.arguments, dict) for call in Trace(events).calls)
