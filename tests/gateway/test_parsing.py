import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.gateway.exchange import Exchange
from quorum_engine.gateway.sse import EventSplitter
from quorum_engine.gateway.wires.registry import WIRES
from tests.support.gateway import APIS

KEYS = st.sampled_from(
    [
        *("type", "message", "usage", "choices", "delta", "response", "output", "item"),
        *("error", "candidates", "content", "parts", "usageMetadata", "model", "id", "input_tokens"),
        *("prompt_tokens", "promptTokenCount", "tool_calls", "tools", "input", "iterations", "code", "details"),
    ]
)
WORDS = st.sampled_from(["message_start", "message_delta", "message", "error", "response.completed", "compaction"])
LEAVES = st.none() | st.booleans() | st.integers(-(2**63), 2**63) | st.floats() | WORDS
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=4))


@given(
    st.lists(st.lists(st.from_regex(r"[a-zé\u2028{]{1,5}", fullmatch=True), min_size=1, max_size=3), max_size=4),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(1, 9),
)
def test_events_survive_any_cut_and_line_ending(events, ending, size):
    blocks = (ending.join([": note", "event: x", *(f"data: {line}" for line in lines)]) for lines in events)
    stream = (ending * 2).join(blocks).encode()
    splitter = EventSplitter()
    found = [data for at in range(0, len(stream), size) for data in splitter.feed(stream[at : at + size])]
    assert found + splitter.finish() == ["\n".join(lines).encode() for lines in events]


@pytest.mark.parametrize("api", APIS)
@given(event=st.dictionaries(KEYS, VALUES, max_size=4))
def test_no_event_breaks_a_meter(api, event):
    wire = WIRES[api][0]
    exchange = Exchange(wire.asked("/v1/models/m:x", event), wire())
    exchange.feed(b"data: %s\n\n" % orjson.dumps(event))
    exchange.end_stream()
    tokens = exchange.reading.tokens
    assert exchange.trouble or exchange.reading.finished
    assert tokens is None or min(tokens.input, tokens.cache_create, tokens.cache_read, tokens.output) >= 0
