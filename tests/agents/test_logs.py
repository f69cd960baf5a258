"""Every dialect, on logs that the real CLI wrote."""

import json
from dataclasses import asdict

import pytest

from quorum_engine.agents.registry import adapter_class, dialect_class, families
from quorum_engine.contracts.session import MAIN, Spawned
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.operations.traces import open_log
from quorum_engine.trace.atif import to_atif
from quorum_engine.trace.atif_import import from_atif
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace
from tests.agents.profiles import profiles
from tests.agents.record_logs import LOGS
from tests.support.tools import shared_data

PROFILES = profiles()
each_real_cli = pytest.mark.parametrize("family", [name for name in PROFILES if not PROFILES[name].stand_in])


def read(folder, family):
    with open_log(folder) as log:
        assert log.format == family
        return Trace(log.events)


def outline(trace):
    calls = [(call.thread, call.id, call.name, call.arguments) for call in trace.calls]
    links = {event.thread: event.call_id for event in trace.events if type(event) is Spawned}
    return calls, links, trace.tokens, [said.text for said in [*trace.prompts, *trace.replies]], trace.unreadable


def test_every_family_that_calls_a_model_has_a_profile():
    assert set(PROFILES) == {family for family in families() if adapter_class(family).needs_credential}


@each_real_cli
def test_a_recorded_log_gives_what_the_scripted_model_sent(family):
    trace, expected = read(LOGS / family, family), json.loads((LOGS / f"{family}.json").read_text())

    assert {
        "prompts": [prompt.text for prompt in trace.prompts],
        "tools": [call.name for call in trace.calls if call.name not in PROFILES[family].plumbing],
        "tokens": asdict(trace.tokens),
        "reply": trace.replies[-1].text,
    } == expected
    assert not trace.unreadable
    assert outline(from_atif(to_atif(trace, agent=family, version=None, model=None))) == outline(trace)


@each_real_cli
def test_a_log_read_as_it_grows_equals_one_read_at_once(family, tmp_path):
    dialect = dialect_class(family)
    reader, tailed = LogReader(dialect(), LogPlace(tmp_path, "", dialect.glob)), Trace()
    files = {path: path.read_bytes() for path in sorted((LOGS / family).rglob("*")) if path.is_file()}
    for start in range(0, max(map(len, files.values())), 700):
        for path, content in files.items():
            growing = tmp_path / path.relative_to(LOGS / family)
            growing.parent.mkdir(parents=True, exist_ok=True)
            with growing.open("ab") as file:
                file.write(content[start : start + 700])
        tailed.extend(reader.poll())
    tailed.extend(reader.poll(final=True))

    assert outline(tailed) == outline(read(LOGS / family, family))


@each_real_cli
def test_the_reference_logs_give_their_expected_calls_and_tokens(family):
    cases = sorted((shared_data("agent-logs") / family).iterdir())
    assert cases
    for case in cases:
        trace, expected = read(case, family), json.loads((case / "expected.json").read_text())
        usage = expected.get("usage_recoverable_from_log", expected["usage"])
        sent = [
            (call.get("thread", call.get("by")) == "main", name)
            for call in expected["tool_calls"]
            for name in call.get("inner_tools", [call["name"]])
        ]

        assert [(call.thread == MAIN, call.native_name) for call in trace.calls] == sent, case
        counts = usage["uncached_input"], usage["cache_write"], usage["cache_read"], usage["output"]
        assert (trace.tokens or Tokens()) == Tokens(*counts), case
        assert not trace.unreadable, case
        assert outline(trace)[1].keys() == {call.thread for call in trace.calls} - {MAIN}, case
        if expected["final_text"]:
            assert (trace.replies[-1].text, trace.last_failure) == (expected["final_text"], None), case
        elif trace.last_failure:
            assert trace.last_failure.status == expected["http_errors"][-1], case
