import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.contracts.session import MAIN, Result, Spawned
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.store.files import pretty
from quorum_engine.trace.atif import to_atif
from quorum_engine.trace.atif_import import from_atif
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace
from tests.support.claude_log import assistant, lines, read, result, text, use, user

CHILD = "s/subagents/agent-{}.jsonl".format


def links(trace):
    return {event.thread: event.call_id for event in trace.events if type(event) is Spawned}


def test_rows_of_one_response_count_once_whether_read_at_once_or_tailed(tmp_path):
    rows = [assistant("m", text("a"), usage={"input_tokens": 100, "output_tokens": count}) for count in (2, 2, 80)]
    reader, tailed = LogReader(ClaudeDialect(), LogPlace(tmp_path, "", "*.jsonl")), Trace()
    for end in range(1, 4):
        at_once = read(tmp_path, {"s.jsonl": rows[:end]})
        tailed.extend(reader.poll())

    assert tailed.tokens == at_once.tokens == Tokens(input=100, output=80)


def test_a_subagents_tokens_come_from_its_own_log(tmp_path):
    outcome = {"agentId": "a", "usage": {"input_tokens": 300}}
    main = [assistant("m1", use("t", "Agent"), usage={"input_tokens": 1000}), result("t", "ok", toolUseResult=outcome)]
    trace = read(tmp_path, {"s.jsonl": main, CHILD("a"): [assistant("m2", usage={"input_tokens": 300})]})

    assert (trace.tokens.total, links(trace)) == (1300, {"a": "t"})


def test_a_call_that_was_started_when_the_cli_was_killed_counts(tmp_path):
    started = [{"type": "call-started", "toolUseId": id, "name": "Edit", "input": {"file_path": id}} for id in "abc"]
    rows = [started[0], assistant("m", use("a", "Edit"), use("b", "Edit")), *started[1:]]

    assert [call.id for call in read(tmp_path, {"s.jsonl": rows}).calls] == ["a", "b", "c"]


def test_the_one_hour_cache_is_told_apart(tmp_path):
    split = {"ephemeral_5m_input_tokens": 3, "ephemeral_1h_input_tokens": 7}
    trace = read(
        tmp_path, {"s.jsonl": [assistant("m", usage={"cache_creation_input_tokens": 10, "cache_creation": split})]}
    )

    assert trace.tokens == Tokens(cache_create=10, cache_create_1h=7)


def test_subagents_that_are_still_running_are_linked_by_their_prompts(tmp_path):
    main = [assistant("m", use("t1", "Agent", prompt="First."), use("t2", "Agent", prompt="Second."))]
    trace = read(tmp_path, {"s.jsonl": main, CHILD("a"): [user("Second.")], CHILD("b"): [user("First.")]})

    assert (links(trace), trace.prompts) == ({"a": "t2", "b": "t1"}, [])


def test_the_first_generation_with_task_and_sidechains_in_one_file(tmp_path):
    rows = [
        {"type": "summary", "summary": "Earlier work"},
        assistant("m1", use("t1", "Task", prompt="Look."), uuid="1"),
        user("Look.", isSidechain=True, uuid="2", parentUuid=None),
        assistant(
            "m2", use("t2", "MultiEdit", file_path="a"), text("Seen."), isSidechain=True, uuid="3", parentUuid="2"
        ),
        assistant("m3", use("t3", "Skill", command="example:debugging"), uuid="4"),
    ]
    trace = read(tmp_path, {"s.jsonl": rows})

    assert [(c.name, c.thread == MAIN) for c in trace.calls] == [("Agent", True), ("Edit", False), ("Skill", True)]
    assert trace.calls[2].arguments["skill"] == "example:debugging"
    assert (links(trace), trace.replies) == ({trace.calls[1].thread: "t1"}, [])


def test_history_copied_into_a_resumed_sessions_file_counts_once(tmp_path):
    first = [user("One.", uuid="1"), assistant("m", use("t", "Bash"), uuid="2", usage={"output_tokens": 5})]
    copied = [{**row, "sessionId": "new"} for row in first]
    trace = read(tmp_path, {"a.jsonl": first, "b.jsonl": [*copied, user("Two.", uuid="3")]})

    assert ([prompt.text for prompt in trace.prompts], len(trace.calls), trace.tokens.total) == (["One.", "Two."], 1, 5)


def test_only_the_users_own_words_are_prompts(tmp_path):
    rows = [
        user("<system-reminder>typed by the user</system-reminder>", origin={"kind": "human"}),
        user("The skill's text.", isMeta=True),
        user("Finished.", origin={"kind": "task-notification"}),
        user([text("[Request interrupted by user]")]),
        user("A summary.", isCompactSummary=True),
        {"type": "api-request-blob", "message": {"role": "user", "content": "A copy."}},
        {
            "type": "attachment",
            "attachment": {"type": "queued_command", "commandMode": "prompt", "prompt": "Mid-turn."},
        },
    ]

    prompts = [prompt.text for prompt in read(tmp_path, {"s.jsonl": rows}).prompts]
    assert prompts == ["<system-reminder>typed by the user</system-reminder>", "Mid-turn."]


def test_a_slash_command_is_a_skill_call_only_if_it_loads_one(tmp_path):
    rows = [
        user("<command-name>/model</command-name>\n<command-args></command-args>"),
        user("<local-command-stdout>Set.</local-command-stdout>"),
        user(
            "<command-message>x</command-message>\n<command-name>/p:plan</command-name>\n<command-args>it</command-args>"
        ),
        user([text("Base directory for this skill: /p")], isMeta=True),
    ]
    trace = read(tmp_path, {"s.jsonl": rows})

    assert [(call.name, call.arguments) for call in trace.calls] == [("Skill", {"skill": "p:plan", "args": "it"})]
    assert trace.prompts[-1].text == "/p:plan it"


@pytest.mark.parametrize(
    ("words", "more", "status"),
    [("Refused", {"apiErrorStatus": 429}, 429), ("API Error: 529 {}", {}, 529), ("Connection error.", {}, None)],
)
def test_an_error_row_is_a_failure_and_no_reply(tmp_path, words, more, status):
    row = assistant("m", text(words), usage={"input_tokens": 0}, isApiErrorMessage=True, **more)
    trace = read(tmp_path, {"s.jsonl": [row]})

    assert (trace.last_failure.status, trace.is_evidence, trace.tokens) == (status, False, None)


def test_words_about_a_rate_limit_are_no_failure(tmp_path):
    rows = [assistant("m", text("API Error: 429 rate limit")), result("t", "Exit code 3\nAPI Error: 429", True)]
    trace = read(tmp_path, {"s.jsonl": rows})

    assert trace.last_failure is None
    assert [event.exit_code for event in trace.events if type(event) is Result] == [3]


KEYS = "type message content id name input text usage model timestamp uuid tool_use_id isSidechain agentId sessionId"
leaves = (
    st.none() | st.integers() | st.floats() | st.sampled_from(["user", "assistant", "text", "tool_use", "tool_result"])
)
values = leaves | st.lists(leaves | st.dictionaries(st.sampled_from(KEYS.split()), leaves, max_size=3), max_size=2)


@given(st.lists(values, min_size=9, max_size=9))
def test_no_row_can_break_the_trajectory(tmp_path_factory, odd):
    rows = [
        user(odd[0], timestamp=odd[1], sessionId=odd[2]),
        assistant(odd[3], use(odd[4], "Bash", command=odd[5]), usage={"input_tokens": odd[6]}),
        result(odd[7], odd[8]),
        assistant("last", use("t", "Read")),
    ]
    folder = tmp_path_factory.mktemp("odd")
    (folder / "s.jsonl").write_bytes(lines(*rows))
    document = to_atif(read(folder, {}), agent="claude", version=None, model=None)

    assert pretty(document)
    assert from_atif(document).calls[-1].name == "Read"
