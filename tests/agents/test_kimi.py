"""What only Kimi has."""

import json

import pytest

from quorum_engine.agents.kimi.retries import RetryWatcher
from tests.support.rig import trace_of

MAIN_FILE = "wd/session_1/agents/main/wire.jsonl"
RETRY = {"role": "meta", "type": "turn.step.retrying", "error_message": "Slow down", "status_code": 429}


def loop(kind, time=10, **event):
    return {"type": "context.append_loop_event", "time": time, "event": {"type": kind, **event}}


def usage(output, scope="turn"):
    return {"type": "usage.record", "model": "__kimi_env_model__", "usageScope": scope, "usage": {"output": output}}


def test_every_request_counts_once_under_its_real_model(tmp_path):
    ended = loop("step.end", model="real", usage={"output": 5})

    trace = trace_of(
        "kimi", tmp_path, {MAIN_FILE: [loop("step.begin", uuid="s1"), usage(5), ended, usage(7, "session")]}
    )

    assert [(each.model, each.tokens.output) for each in trace.usage.values()] == [("real", 5), ("real", 7)]


@pytest.mark.parametrize("retries", ["retries.wire.jsonl", f"{MAIN_FILE}.later/wire.jsonl"], ids=["before", "after"])
@pytest.mark.parametrize(
    ("retried_at", "answer", "stands"),
    [
        (11, [], True),
        (9, [], False),
        (11, [usage(5), loop("content.part", part={"type": "text", "text": "Hi"})], False),
    ],
    ids=["waiting", "of-an-earlier-request", "answered"],
)
def test_a_retry_stands_only_while_its_request_is_unanswered(tmp_path, retries, retried_at, answer, stands):
    files = {retries: [{**RETRY, "time": retried_at}], MAIN_FILE: [loop("step.begin", uuid="s1"), *answer]}

    assert bool(trace_of("kimi", tmp_path, files).last_failure) == stands


def test_only_kimis_own_report_is_a_retry_however_stdout_is_split(tmp_path):
    (tmp_path / ".kimi-code/sessions").mkdir(parents=True)
    report = json.dumps(RETRY, separators=(",", ":"))
    stdout = f"{json.dumps({'role': 'tool', 'content': report})}\n{report}\n".encode()
    watcher = RetryWatcher(tmp_path)

    for start in range(0, len(stdout), 7):
        watcher(stdout[start : start + 7])

    (line,) = (tmp_path / ".kimi-code/sessions/retries.wire.jsonl").read_text().splitlines()
    assert json.loads(line)["status_code"] == 429


@pytest.mark.parametrize(("code", "status"), [("provider.rate_limit", 429), ("loop.max_steps_exceeded", None)])
def test_the_agents_own_limit_is_no_provider_failure(tmp_path, code, status):
    ended = {"type": "turn.ended", "reason": "failed", "error": {"code": code, "message": "It ended."}}

    failure = trace_of("kimi", tmp_path, {MAIN_FILE: [ended]}).last_failure

    assert (failure and (failure.text, failure.status)) == (status and ("It ended.", status))
