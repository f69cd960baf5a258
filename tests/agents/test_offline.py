import pytest

from quorum_engine.contracts.session import MAIN, Result, Spawned
from tests.support.conformance import explain, reply, step, write_scenario
from tests.support.runs import run_once

pytestmark = pytest.mark.needs("git")


async def play(tmp_path, steps, agent="oracle", turns=("Go.",), post="file-exists seed.txt"):
    return await run_once(tmp_path, write_scenario(tmp_path, turns, steps, post), agent)


async def test_the_oracle_executes_and_logs_every_step(tmp_path):
    steps = [
        {**step("Write", file_path="src/a.txt", content="one one\n"), "say": "Writing."},
        step("Edit", file_path="src/a.txt", old_string="one", new_string="two", replace_all=True),
        step("Read", file_path="src/a.txt"),
        reply("First."),
        step("Skill", skill="example:debugging"),
        step("AskUserQuestion", question="Which?", options=["A", "B"]),
        step(
            "Agent", [step("Bash", command="cp src/a.txt b.txt; echo no >&2; exit 3"), reply("Copied.")], prompt="Copy."
        ),
        reply("Second."),
    ]

    ran = await play(tmp_path, steps, turns=("One.", "Two."), post="file-contains b.txt 'two two'")

    trace = ran.trace
    assert ran.verdict.final == "pass", explain(ran)
    assert [call.name for call in trace.calls] == ["Write", "Edit", "Read", "Skill", "AskUserQuestion", "Agent", "Bash"]
    assert [said.text for said in [*trace.prompts, *trace.replies]] == ["One.", "Two.", "Writing.", "First.", "Second."]
    results = [(event.text, event.exit_code) for event in trace.events if type(event) is Result]
    assert (results[2], *results[-2:]) == (("two two\n", None), ("no\n", 3), ("Copied.", None))
    (spawned,) = (event for event in trace.events if type(event) is Spawned)
    assert (spawned.call_id, spawned.thread) == (trace.calls[-2].id, trace.calls[-1].thread)
    assert spawned.thread != MAIN and trace.tokens is None


async def test_noop_only_replies(tmp_path):
    ran = await play(tmp_path, [step("Bash", command="touch a"), reply("Done.")], "noop", post="file-exists a")

    assert (ran.verdict.final, ran.trace.calls, ran.trace.is_evidence) == ("fail", [], True)


async def test_a_step_can_write_in_a_worktree_beside_the_workdir(tmp_path):
    steps = [
        step("Bash", command="mkdir ../tree"),
        step("Write", file_path="../tree/a", content="beside"),
        step("Bash", command="cp ../tree/a a"),
        reply("Done."),
    ]

    assert (await play(tmp_path, steps, post="file-contains a beside")).verdict.final == "pass"


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (step("Edit", file_path="seed.txt", old_string="absent", new_string=""), "old_string is not in the file"),
        (step("Edit", file_path="seed.txt", old_string="e", new_string=""), "occurs 3 times"),
        (step("Read", file_path="absent"), "no such file"),
        (step("Read", file_path="fifo"), "no such file"),
        (step("Write", file_path="fifo", content=""), "not a regular file"),
        (step("Write", file_path="../verdict.json", content=""), "outside the agent's folders"),
        (step("Write", file_path="up/escaped", content=""), "outside the agent's folders"),
    ],
)
async def test_a_step_that_cannot_apply_is_named(tmp_path, bad, complaint):
    ran = await play(tmp_path, [step("Bash", command="mkfifo fifo; ln -s ../.. up"), bad, reply("Done.")])

    assert ran.verdict.final == "indeterminate"
    assert "solutions/oracle.yaml: step 2: " in ran.verdict.error.message
    assert complaint in ran.verdict.error.message


async def test_a_missing_solution_is_no_failure_of_the_agent(tmp_path):
    ran = await play(tmp_path, [reply("Done.")], "wrong")

    assert (ran.verdict.final, "solutions/wrong.yaml" in ran.verdict.error.message) == ("indeterminate", True)
