import asyncio
import os
import re
import shutil

import orjson
import pytest

from quorum_engine.analysis.compare import compare
from quorum_engine.campaign import create
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.samples import groups_of
from quorum_engine.contracts.control import Adjust
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.operations.operate import carry_out
from quorum_engine.operations.regrade import Options, exit_status, regrade_run
from quorum_engine.runner import undo
from quorum_engine.store.runs import read_verdict, regrades
from quorum_engine.store.targets import find_batch
from quorum_engine.store.work import walk
from tests.support.cli import quorum
from tests.support.labs import write
from tests.support.qa import FINISH, KEY_VARIABLE, PASS, cause_of, report, send, text_of
from tests.support.tools import shared_data, until

pytestmark = pytest.mark.needs("python3", "git")
GIT = "git -c user.name=A -c user.email=a@example.test"
REPOSITORY = {"setup.sh": f"git init -q -b main .\necho seed > seed.txt\ngit add .\n{GIT} commit -qm Seed\n"}


@pytest.fixture
def again(qa, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, qa.script.key)
    return lambda run_dir, **options: regrade_run(run_dir, Options(lab=qa.lab, grader_credential="qa", **options))


def fingerprint(run_dir):
    entries = (entry for name in set(os.listdir(run_dir)) - {"regrades"} for entry in walk(run_dir, name))
    return {entry.path: (entry.status.st_ctime_ns, entry.status.st_size) for entry in entries}


@pytest.mark.usefixtures("sandbox")
async def test_a_batch_is_mended_without_its_agent(qa, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, qa.script.key)

    async def run(*args):
        return await asyncio.to_thread(quorum, *args, cwd=qa.lab)

    qa.write_lab("file-exists b.txt")
    qa.judge = [Answer('{"reason":"hm"}'), Answer("Hm."), PASS]
    assert (await run("run", "one", "--coding-agent", "stub", "--grader-credential", "qa")).returncode == 1
    batch = find_batch(None, qa.lab / "results")
    (run_id,) = load_state(batch).runs
    (first,) = groups_of(load_state(batch))
    qa.write_lab("file-exists a.txt")

    checked = await run("regrade", "--checks")
    assert checked.returncode == 2 and "fail → indeterminate" in checked.stdout and len(qa.judge_requests) == 2
    judged = await run("regrade", "--judge", "--indeterminate", "--json")
    assert judged.returncode == 0 and orjson.loads(judged.stdout)["results"][0]["final"] == "pass"

    for view in (["metrics"], ["gate"], ["compare", batch, batch], ["report", "--format", "md"]):
        assert "newest grade" in (await run(*view)).stdout

    state, run_dir = load_state(batch), qa.lab / "results" / run_id
    assert compare(first, *groups_of(state)).changed_scenarios == ["one"]
    assert not compare(*groups_of(state), *groups_of(state)).changed_scenarios
    side = read_verdict(run_dir).economics.gauntlet
    assert (state.tally["pass"], state.runs[run_id].regrades, len(qa.user_requests)) == (1, 2, 2)
    assert side.tokens.total == sum(sent.tokens.total for sent in qa.script.sent)
    assert state.spent_usd == pytest.approx(side.est_cost_usd)
    assert orjson.loads((run_dir / "verdict.json").read_bytes())["final"] == "fail"
    assert (regrades(run_dir)[1] / "gauntlet-agent/results" / read_verdict(run_dir).gauntlet.run_id).is_dir()

    assert (await regrade_run(run_dir, Options(judge=False, snapshot=True))).after.final == "fail"
    assert not compare(first, *groups_of(load_state(batch))).changed_scenarios
    assert (await run("regrade", "--indeterminate")).returncode == 64

    await carry_out(batch, [Adjust(budget_usd=state.spent_usd / 2)])
    assert "budget is spent" in (await regrade_run(run_dir)).skipped
    monkeypatch.delenv(KEY_VARIABLE)
    assert f"{KEY_VARIABLE} is not set" in (await run("rerun", "--failed", "--budget-usd", 9)).stderr


@pytest.mark.usefixtures("sandbox")
async def test_results_of_different_judges_compare_once_they_have_one(qa, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLE, qa.script.key)

    async def run(*args):
        qa.user_requests.clear()
        return await asyncio.to_thread(quorum, *args, cwd=qa.lab)

    qa.write_lab()
    launch = ("run-all", "--coding-agents", "stub", "--grader-credential", "qa")
    (qa.lab / "saved.json").write_text((await run(*launch, "--json")).stdout)
    first = find_batch(None, qa.lab / "results")
    limit = ("--min-pass-rate-delta", 0, "--baseline-results")
    ran = await run(*launch, "--grader-model", "claude-haiku-4-5", *limit, "saved.json")
    assert ran.returncode == 2 and "will be blocked" in ran.stdout + ran.stderr
    second = find_batch(None, qa.lab / "results")
    assert "claude-haiku-4-5 against claude-sonnet-5" in " ".join((await run("compare", first, second)).stdout.split())

    (run_id,) = load_state(first).runs
    for path, key in ((first / "journal.jsonl", "judge"), (qa.lab / "results" / run_id / "verdict.json", "model")):
        path.write_text(re.sub(rf'"{key}":(?= ?"claude-sonnet-5"\s*[,}}])', '"unread":', path.read_text(), count=1))
    assert not any(run.outcome.judge for run in load_state(first).runs.values())
    assert (await run("gate", second, *limit, first)).returncode == 2

    assert (await run("regrade", second, "--judge", "--grader-model", "claude-sonnet-5")).returncode == 0
    assert [(await run("gate", second, *limit, before)).returncode for before in (first, "saved.json")] == [0, 0]


async def test_checks_run_on_a_clean_copy_in_which_absolute_paths_work(qa, again):
    work = f"git worktree add -q -b side ../side && cd ../side && touch a.txt && git add . && {GIT} commit -qm A"
    qa.user = [send(f"""{work}; ln -s "$PWD/a.txt" ../link; echo "cat $PWD/a.txt" > ../own.sh"""), FINISH]
    dirtying = "echo more >> seed.txt && mkdir build && touch build/out && rm ../side/a.txt"
    commit = f"{GIT} -C ../side commit -qam Checked"
    post = f"git-clean\nfile-exists ../link\ncommand-succeeds 'sh ../own.sh'\ncommand-succeeds '{dirtying} && {commit}'"
    ran = await qa.run(qa.write_lab(f"{post}\ngit-count worktrees eq 2", files=REPOSITORY))
    assert ran.verdict.final == "pass", ran.verdict.final_reason
    before = fingerprint(ran.run_dir)

    result = await again(ran.run_dir, judge=False)

    assert result.after.checks == ran.verdict.checks and result.after.final == "pass"
    assert result.after.regraded_at and result.after.economics == ran.verdict.economics
    assert fingerprint(ran.run_dir) == before and os.listdir(ran.run_dir.parent) == [ran.run_dir.name]


async def test_a_moved_run_is_regraded_with_its_worktree(qa, again):
    tool = """mkdir -p .venv/bin && echo "cat '$PWD/seed.txt'" > .venv/bin/tool"""
    qa.user = [send(f"git worktree add -q -b side ../side && {tool}"), FINISH]
    ran = await qa.run(qa.write_lab("command-succeeds 'git -C ../side status && sh .venv/bin/tool'", files=REPOSITORY))
    moved = ran.run_dir.parent.rename(qa.folder / "moved away") / ran.run_dir.name

    assert (await again(moved, judge=False, sandbox="none")).after.final == "pass"
    assert (await again(moved, judge=False)).after.final == "pass"


async def test_checks_are_not_run_on_work_that_cannot_be_restored(qa, again, monkeypatch):
    monkeypatch.setattr(undo, "MAX_FILE_BYTES", 2)
    ran = await qa.run(qa.write_lab("command-succeeds 'echo overwritten > a.txt'"))

    assert "a.txt, of which no copy was kept" in (await again(ran.run_dir)).skipped
    write(ran.run_dir, {"pruned.json": "{}"})
    assert "pruned" in (await again(ran.run_dir)).skipped
    assert (await again(ran.run_dir, checks=False)).after.final == "pass"


@pytest.mark.usefixtures("sandbox")
@pytest.mark.parametrize(
    ("setup", "work", "command", "why"),
    [
        ("flock lock sleep 1000 &\n", "true", "! flock -n lock true", "a process that ended"),
        ("", "touch /tmp/made", "test -e /tmp/made", "its /tmp"),
        ("", "touch ~/made", "rm ~/made", "changed home/made"),
        ("", "touch /tmp/made; echo 'cat /tmp/made' > own.sh", "sh own.sh", "does not pass on a copy"),
    ],
)
async def test_checks_that_need_what_ended_with_the_run_are_refused(qa, again, setup, work, command, why):
    qa.user = [send(f"touch a.txt; {work}"), FINISH]
    ran = await qa.run(qa.write_lab(f"command-succeeds '{command}'", files={"setup.sh": setup or "true\n"}))
    assert ran.verdict.final == "pass", ran.verdict.final_reason
    digest = create.digest(qa.lab / "scenarios/one")
    stored = ran.verdict.provenance.model_copy(update={"scenario_digest": digest})
    write(ran.run_dir, {"verdict.json": ran.verdict.model_copy(update={"provenance": stored}).model_dump_json()})

    for options in ({}, {"judge": False}):
        skipped = (await again(ran.run_dir, **options)).skipped
        assert why in skipped and skipped.endswith("--judge alone still works")
    assert (regrades(ran.run_dir), len(qa.judge_requests)) == ([], 1)
    assert (await again(ran.run_dir, checks=False)).after.final == "pass"


async def test_a_crashed_check_is_mended_and_the_run_then_judged(qa, again):
    ran = await qa.run(qa.write_lab("file-exists a.txt\nkill -9 $$"))
    assert cause_of(ran.verdict) == ("indeterminate", "check-broken")
    assert cause_of((await again(ran.run_dir, checks=False)).after) == ("indeterminate", "check-broken")
    assert not qa.judge_requests
    qa.write_lab()

    result = await again(ran.run_dir)

    assert result.after.final == "pass" and [record.phase for record in result.after.checks] == ["pre", "post"]


async def test_a_run_without_a_fair_attempt_stays_indeterminate(qa, again):
    qa.user = [send("touch a.txt"), lambda _: qa.script.fail_with(401) or Answer("Hm.")]
    ran = await qa.run()

    result = await again(ran.run_dir)

    assert "did not have a full attempt" in result.skipped and exit_status([result]) == 2
    assert not regrades(ran.run_dir) and not qa.judge_requests


async def test_limits_scope_and_trace_gaps_are_kept(qa, again):
    qa.user, qa.judge = [send("touch a.txt b.txt; sleep 600")], [report("pass", "pass", cite=["file:a.txt"])]
    front = "quorum_max_time: 1s\nquorum_max_changed_files: 1"
    ran = await qa.run(qa.write_lab(front=front, logged=False, command=["sh"]))

    after = (await again(ran.run_dir)).after
    assert (after.final, after.final_reason) == ("fail", ran.verdict.final_reason)
    assert "time limit" in after.final_reason and "2 files changed" in after.final_reason
    assert [text_of([request]).count("used up its time limit") for request in qa.judge_requests] == [1, 1]

    qa.write_lab("check-transcript tool-not-called Edit", logged=False, command=["sh"])
    assert cause_of((await again(ran.run_dir, judge=False)).after) == ("indeterminate", "no-trace")


async def test_a_mistake_in_the_lab_is_refused_before_the_judge_is_paid(qa, again):
    ran = await qa.run()
    qa.write_lab("file-exist a.txt")

    with pytest.raises(ConfigError, match=r"checks\.sh"):
        await again(ran.run_dir)
    assert len(qa.judge_requests) == 1


@pytest.mark.parametrize(("finding", "status", "refusal"), [("fail", 1, 429), ("pass", 2, None)])
async def test_a_judge_that_gives_no_report_does_not_undo_the_one_that_did(qa, again, finding, status, refusal):
    qa.judge = [report("pass", finding)]
    ran = await qa.run()
    qa.judge = [Answer("Hm.")]
    if refusal:
        qa.script.fail_with(refusal, 3600)

    result = await again(ran.run_dir)

    assert (result.after.final, result.after.gauntlet) == (finding, ran.verdict.gauntlet)
    assert "gave no report" in result.after.notes[-1] and exit_status([result]) == status

    story = qa.lab / "scenarios/one/story.md"
    story.write_text(f"{story.read_text()}- And one more thing.\n")
    assert "criteria have changed" in (await again(ran.run_dir, judge=False)).after.notes[-1]
    assert (await again(ran.run_dir)).after.final == "indeterminate"


async def test_a_stopped_regrade_keeps_the_grade_and_records_its_cost(qa, again):
    ran = await qa.run()
    qa.judge = [lambda _: qa.script.fail_with(429, 60) or Answer("Hm.")]
    running = asyncio.create_task(again(ran.run_dir, checks=False))
    await until(lambda: len(qa.script.requests) == 5)
    assert "another regrade" in (await again(ran.run_dir, checks=False)).skipped
    running.cancel()
    await asyncio.gather(running, return_exceptions=True)

    verdict = read_verdict(ran.run_dir)
    assert verdict.final == "pass" and "cut short" in verdict.notes[-1]
    assert verdict.economics.gauntlet.est_cost_usd > ran.verdict.economics.gauntlet.est_cost_usd


@pytest.mark.parametrize(
    ("status", "post", "expected"),
    [
        ("pass", "file-exists hello.txt\ncheck-transcript tool-called Write", "pass"),
        ("pass", "file-exists other.txt", "fail"),
        ("investigate", "file-exists other.txt", "indeterminate"),
    ],
)
@pytest.mark.usefixtures("sandbox")
async def test_a_run_of_tsq(qa, again, status, post, expected):
    source = next(shared_data("tsq-results").glob("a-pass-*"))
    run_dir = shutil.copytree(source, qa.folder / "results" / source.name, copy_function=shutil.copyfile)
    run_dir.chmod(0o700)
    stored = orjson.loads((run_dir / "verdict.json").read_bytes())
    stored |= {"scenario": "one", "gauntlet": {"status": status}}
    write(run_dir, {"verdict.json": orjson.dumps(stored)})
    qa.write_lab(post)
    qa.judge = [report("pass", "pass", cite=["file:hello.txt"])]
    assert "workdir has been removed" in (await again(run_dir)).skipped
    write(run_dir, {"coding-agent-workdir/hello.txt": "hello\n"})

    after = (await again(run_dir)).after

    assert after.final == expected
    added = after.economics.gauntlet.est_cost_usd - stored["economics"]["gauntlet"]["est_cost_usd"]
    assert added > 0
    assert after.economics.total_est_cost_usd == pytest.approx(
        stored["economics"]["total_est_cost_usd"] + added, abs=1e-5
    )
