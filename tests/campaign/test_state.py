import json
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec import to_builtins

from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.state import BatchState, fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.control import Rerun, Start, Stop
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.record import checked
from quorum_engine.store.journal_file import JournalReader, JournalWriter
from quorum_engine.store.targets import JOURNAL

OPENED = j.Opened(
    batch_id="b",
    scenarios=(j.ScenarioInfo(name="s"), j.ScenarioInfo(name="t")),
    arms=(j.ArmInfo(name="a", agent="a"), j.ArmInfo(name="b", agent="b")),
    excluded=(j.Excluded(scenario="t", arm="b", reason="draft"),),
    repeat=2,
)
CELL = {"cells": (("s", "a"),)}


class Session:
    """Does to a journal what an engine would."""

    def __init__(self):
        self.events, self.state = [OPENED], BatchState(OPENED)

    def record(self, event):
        self.events.append(event)
        self.state.apply(event)

    def obey(self, command):
        tickets = affected(self.state, command)
        if isinstance(command, Stop):
            self.record(j.Skipped(tickets=tuple(one for one in tickets if one in self.state.queue), reason="stopped"))
        else:
            self.record(j.Queued(tickets=tuple(tickets)))

    def launch(self):
        for ticket in list(self.state.queue)[:1]:
            self.record(j.Started(ticket=ticket, run_id=f"run-{len(self.events)}"))
            self.record(j.Spent(run_id=self.events[-1].run_id, spending=j.Spending(agent_usd=0.25)))

    def finish(self, final, cause=None):
        outcome = j.Outcome(final=final, reason="", cause=cause, spending=j.Spending(agent_usd=1, qa_usd=0.5))
        for run_id in list(self.state.running)[:1]:
            self.record(j.Finished(run_id=run_id, outcome=outcome))

    def play(self, command, *finals):
        self.obey(command)
        for final in finals:
            self.launch()
            self.finish(*final.split())
        assert not self.state.busy


def test_runs_are_queued_round_by_round():
    tickets = affected(BatchState(OPENED), Start(everything=True))
    assert ["".join(map(str, ticket)) for ticket in tickets] == ["sa0", "sb0", "ta0", "sa1", "sb1", "ta1"]


def test_rerunning_a_failure_cannot_raise_the_pass_rate():
    session = Session()
    session.play(Start(**CELL), "pass", "fail")
    session.play(Rerun(everything=True, only=("fail",)), "pass")
    session.play(Rerun(**CELL), "pass")
    assert session.state.tally.pass_rate == 0.5
    assert [slot.extra for slot in session.state.cells["s", "a"].slots] == [False, False, True, True]
    assert session.state.spent_usd == 6


def test_a_rerun_fills_an_indeterminate_slot_and_keeps_both_attempts():
    session = Session()
    session.play(Start(**CELL), "pass", "indeterminate rate-limited")
    assert affected(session.state, Start(**CELL)) == []
    session.play(Rerun(**CELL), "fail")
    assert session.state.tally.pass_rate == 0.5
    assert [len(slot.runs) for slot in session.state.cells["s", "a"].slots] == [1, 2]


moves = st.one_of(
    st.tuples(
        st.just("obey"),
        st.sampled_from([kind(**what) for kind in (Start, Stop, Rerun) for what in (CELL, {"everything": True})]),
    ),
    st.tuples(st.just("obey"), st.just(Rerun(everything=True, only=("fail", "indeterminate")))),
    st.tuples(st.just("launch")),
    st.tuples(st.just("launch")),
    st.tuples(st.just("finish"), st.sampled_from(["pass", "fail"])),
    st.tuples(st.just("finish"), st.just("indeterminate"), st.sampled_from(["stopped", "auth"])),
)


@given(st.lists(moves, min_size=10, max_size=40), st.floats(0, 1))
def test_any_prefix_of_a_journal_folds_to_a_valid_state(tmp_path_factory, steps, share):
    session, folder = Session(), tmp_path_factory.mktemp("batch")
    for name, *args in steps:
        getattr(session, name)(*args)
    writer = JournalWriter(folder, 0)
    for event in session.events:
        writer.append(event)
    writer.close()
    data = (folder / JOURNAL).read_bytes()
    first = data.index(b"\n") + 1
    kept = data[: first + round(share * (len(data) - first))]
    (folder / JOURNAL).write_bytes(kept)

    events = JournalReader(folder).read()
    state = fold(events)
    assert events == session.events[: kept.count(b"\n")]
    planned = [slot for slot in state.slots() if not slot.extra]
    assert len(planned) == 6 and +state.tally == Counter(slot.status for slot in planned)
    assert state.queue.keys() == {slot.ticket for slot in state.slots() if slot.status == "queued"}
    assert sorted(run.ticket for run in state.running.values()) == sorted(
        slot.ticket for slot in state.slots() if slot.status == "running"
    )
    assert state.spent_usd == sum(run.spending.usd for run in state.runs.values())
    for slot in state.slots():
        assert all(run.outcome.final == "indeterminate" for run in slot.runs[:-1])


def opened(**changes):
    return json.dumps(to_builtins(OPENED) | changes) + "\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(opened() + '{"more":' + "[" * 100_000 + "\n", ":2: not a journal event", id="deep"),
        ("", ":1: the journal does not start"),
        (f"{opened()}\n{{oops\n", ":3: not a journal event"),
        (opened(version=j.JOURNAL_VERSION + 1), "newer quorum"),
        (opened(repeat=300_000), "plans more than"),
        (opened(jobs=0), ":1: not a journal event"),
        (opened(arms=()), "a cell that it does not have"),
        (f'{opened()}{{"event":"queued","tickets":[["s","a",-1]]}}\n', ":2: not a journal event"),
    ],
)
def test_a_damaged_journal_is_named(tmp_path, text, cause):
    (tmp_path / JOURNAL).write_text(text)
    with pytest.raises(ConfigError, match=cause):
        JournalReader(tmp_path).read()


@pytest.mark.parametrize(
    "event",
    [
        j.Noted(run_id="gone", text=""),
        j.Queued(tickets=(j.Ticket("s", "a", 9),)),
        j.Queued(tickets=(j.Ticket("u", "a", 0),)),
    ],
)
def test_an_event_whose_earlier_lines_are_lost_is_refused_wherever_it_is_folded(event):
    with pytest.raises(ConfigError, match=f"b: its journal is damaged: a `{event.event}` event"):
        fold([OPENED, event])


def test_a_duration_that_would_overflow_a_total_is_no_outcome():
    with pytest.raises(ValueError, match="seconds"):
        checked(j.Outcome(final="pass", reason="", seconds=1e308))


def test_an_event_that_could_not_be_read_back_is_not_written(tmp_path):
    journal = JournalWriter(tmp_path, 0)
    journal.append(OPENED)
    with pytest.raises(ValueError, match="until"):
        journal.append(j.Cooling(limiter="l", until=float("inf")))
    assert JournalReader(tmp_path).read() == [OPENED]


def test_time_left_goes_by_each_arm_and_allows_for_runs_that_are_late():
    arms = tuple(j.ArmInfo(name=name, agent=name) for name in ("quick", "slow"))
    state = fold([j.Opened(batch_id="b", scenarios=(j.ScenarioInfo(name="s"),), arms=arms, repeat=2, jobs=1)])
    quick, slow = j.Ticket("s", "quick", 0), j.Ticket("s", "slow", 0)
    state.apply(j.Started(at=0, ticket=quick, run_id="q"))
    assert state.seconds_left(5) is None
    state.apply(j.Finished(at=10, run_id="q", outcome=j.Outcome(final="pass", reason="")))
    state.apply(j.Started(at=10, ticket=slow, run_id="s"))
    assert (state.seconds_left(12), state.seconds_left(110)) == (8, 100)
    state.apply(j.Queued(tickets=(quick._replace(slot=1), slow._replace(slot=1))))
    assert state.seconds_left(110) == 100 + 10 + 200
    state.apply(j.Adjusted(paused=True))
    assert state.seconds_left(110) is None
