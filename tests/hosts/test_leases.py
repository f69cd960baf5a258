import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.campaign import leases, policy
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Arm, Conditions, Grader
from quorum_engine.hosts.lease import Lease
from quorum_engine.hosts.variables import travelling, variable_groups
from quorum_engine.lab.lab import Lab


class Books:
    """An engine's books, and what each remote run really believes that it may spend."""

    def __init__(self, budget, runs, jobs):
        scenarios, arms = (j.ScenarioInfo(name="s"),), (j.ArmInfo(name="a", agent="a"),)
        opened = j.Opened(batch_id="b", scenarios=scenarios, arms=arms, repeat=runs, jobs=jobs, budget_usd=budget)
        self.state, self.leases, self.believed = BatchState(opened), {}, {}
        self.state.apply(j.Queued(tickets=tuple(slot.ticket for slot in self.state.slots())))

    def start(self):
        state = self.state
        if state.queue and len(state.running) < state.jobs and leases.leaves_room(state):
            run_id = str(len(state.runs))
            state.apply(j.Started(ticket=next(iter(state.queue)), run_id=run_id, host="box"))
            self.leases[run_id] = Lease(lambda usd: state.apply(j.Leased(run_id=run_id, usd=usd)))
            self.rebalance()
            self.hear(run_id)

    def rebalance(self):
        leases.rebalance(self.state, self.leases)

    def hear(self, run_id):
        lease = self.leases[run_id]
        self.believed[run_id] = lease.allow.usd
        lease.accepted(lease.allow.serial)

    def spend(self, run_id, part=1):
        spent = self.state.runs[run_id].spending.usd
        usd = spent + part * max(self.believed[run_id] - spent, 0)
        self.state.apply(j.Spent(run_id=run_id, spending=j.Spending(agent_usd=usd)))

    def end(self, run_id, cause=None):
        outcome = j.Outcome(final="indeterminate", reason="", cause=cause, spending=self.state.runs[run_id].spending)
        self.state.apply(j.Finished(run_id=run_id, outcome=outcome))
        del self.leases[run_id]
        if cause is None:
            del self.believed[run_id]

    @property
    def worst_case(self):
        unspent = (max(usd - self.state.runs[run_id].spending.usd, 0) for run_id, usd in self.believed.items())
        return self.state.spent_usd + sum(unspent)


@given(
    st.lists(
        st.tuples(st.sampled_from(["start", "hear", "spend", "nibble", "end", "lose"]), st.integers(0, 3)), max_size=80
    )
)
def test_whatever_is_heard_late_the_runs_together_cannot_pass_the_budget(steps):
    books = Books(budget=10, runs=12, jobs=4)
    for step, index in steps:
        if step == "start" or not books.leases:
            books.start()
        else:
            run_id = list(books.leases)[index % len(books.leases)]
            name, *more = {"nibble": ("spend", 0.3), "lose": ("end", "host-lost")}.get(step, (step,))
            getattr(books, name)(run_id, *more)
        books.rebalance()
        assert books.worst_case <= 10 + 1e-6


def test_a_busy_run_gets_what_an_idle_one_does_not_use():
    books = Books(budget=10, runs=2, jobs=2)
    books.start()
    books.start()
    for _ in range(40):
        books.spend("0")
        for run_id in ("1", "0"):
            books.rebalance()
            books.hear(run_id)
    assert books.state.runs["0"].spending.usd == pytest.approx(10, abs=0.01)


def test_a_lost_runs_lease_stays_out_of_the_budget_until_the_run_is_collected():
    books = Books(budget=10, runs=1, jobs=1)
    books.start()
    books.end("0", "host-lost")
    assert policy.budget_exhausted(books.state)
    books.state.apply(
        j.Collected(run_id="0", outcome=j.Outcome(final="pass", reason="", spending=j.Spending(agent_usd=1)))
    )
    assert (leases.unleased(books.state), books.state.tally["pass"]) == (9, 1)


def test_only_the_variables_that_a_run_needs_travel(tmp_path):
    lab = Lab(tmp_path)
    own = Credential(model="m", harnesses=("claude",), api="anthropic", api_key_env="OWN")
    grader = Grader(credential_name="g", credential=own.model_copy(update={"api_key_env": "GRADER"}))
    conditions = Conditions(lab=lab.files(), grader=grader)
    live = Arm(name="a", agent=lab.agent("claude"), credential_name="c", credential=own)
    operator = {"OWN": "1", "GRADER": "2", "ANTHROPIC_API_KEY": "3", "PATH": "/bin"}
    assert travelling(variable_groups([live], conditions, operator), operator) == {"OWN": "1", "GRADER": "2"}
    rehearsed = live.model_copy(update={"mode": "rehearsed"})
    assert travelling(variable_groups([rehearsed], conditions, operator), operator) == {}
