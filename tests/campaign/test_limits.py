"""Budgets, retries, and what a provider's refusal does to the queue."""

import json
import shutil

from tests.support.campaigns import PARKS, WORKS, provider_fails, says, spends_a_dollar

KEY = {"KEY": "dummy"}
COUNTS = 'echo "$TASK" >> "$BOARD/started"'
DIRECT = {"gateway": False}


def holdups(stubs):
    return [slot.holdup for slot in stubs.state.slots()]


def test_a_budget_holds_across_a_stop_and_a_resume(stubs):
    for name in "abcd":
        stubs.scenario(name)
    stubs.agent(f'{spends_a_dollar()}; [ $TASK = c -a ! -e "$BOARD/go" ] && {{ {PARKS}; }}; {WORKS}', logged=True)
    with stubs.background("run-all", "--coding-agents", "stub", "--scenarios", "a,b,c", "--jobs", 1, "--budget-usd", 5):
        stubs.wait_for(lambda state: state.spent_usd == 3)
        assert json.loads(stubs.quorum("stop", "--json").stdout)["spent_usd"] == 3
    (stubs.board / "go").touch()
    resumed = stubs.quorum("resume")
    assert (resumed.returncode, stubs.state.spent_usd) == (0, 4)
    assert "spent: $4.00 of $5.00" in resumed.stdout


def test_nothing_starts_once_retries_have_used_up_the_budget(stubs):
    stubs.scenario()
    stubs.agent(f"{COUNTS}; {spends_a_dollar()}; {provider_fails(500)}; exit 1", logged=True)
    assert stubs.run_all("--retries", 10, "--budget-usd", 3).returncode == 2
    assert (len(stubs.tally("started")), stubs.state.spent_usd, holdups(stubs)) == (3, 3, ["budget"])
    refused = stubs.quorum("resume")
    assert refused.returncode == 64 and "--budget-usd" in refused.stderr
    stubs.quorum("resume", "--budget-usd", 4)
    assert len(stubs.tally("started")) == 4


def test_near_the_end_of_a_budget_only_the_runs_that_it_can_finish_start(stubs):
    stubs.scenario()
    wait = 'mkdir "$BOARD/first" || until [ -e "$BOARD/go" ]; do sleep 0.02; done'
    stubs.agent(f"{wait}; {spends_a_dollar()}; {WORKS}", logged=True)
    with stubs.background(
        "run-all", "--coding-agents", "stub", "--repeat", 9, "--jobs", 1, "--budget-usd", 4
    ) as engine:
        stubs.wait_for(lambda state: state.tally["pass"])
        stubs.quorum("adjust", "--jobs", 8)
        assert json.loads(stubs.quorum("status", "--json").stdout)["tally"]["running"] == 3
        (stubs.board / "go").touch()
        engine.wait(60)
    assert (stubs.state.tally["pass"], stubs.state.spent_usd) == (4, 4)


def test_a_small_budget_buys_verdicts_and_an_ample_or_proven_one_holds_nothing_back(stubs):
    stubs.scenario()
    stubs.agent(f"{'; sleep 0.3; '.join(spends_a_dollar(name) for name in 'abc')}; {WORKS}", logged=True)

    def at_once(*options):
        said = stubs.run_all("--repeat", 8, *options).stdout
        runs = stubs.state.runs.values()
        count = sum(run.started < min(one.finished for one in runs) for run in runs)
        assert ("runs wait" in said, stubs.state.rationed) == (count < 8, False)
        return count, stubs.state.tally["pass"]

    assert at_once("--budget-usd", 6) == (1, 2)
    assert at_once("--budget-usd", 24) == (8, 8)
    shutil.rmtree(stubs.results)
    assert at_once("--budget-usd", 50) == (8, 8)


def test_a_budget_is_never_taken_for_kept_where_spend_cannot_be_seen(stubs):
    stubs.scenario()
    stubs.credentials(mine=DIRECT)
    options = ("--credentials", "mine", "--budget-usd", 2, "--repeat", 2, "--jobs", 1)
    stubs.agent()
    refused = stubs.run_all(*options, env=KEY)
    assert refused.returncode == 64 and "neither the gateway nor a log" in refused.stderr
    stubs.agent(f"{says()}; {WORKS}", logged=True)
    stubs.run_all(*options, env=KEY)
    assert holdups(stubs) == [None, "budget"]


def test_retries_are_bounded_and_only_for_infrastructure(stubs):
    for name in ("broken", "wrong"):
        stubs.scenario(name)
    stubs.agent(f"{COUNTS}; {says()}; [ $TASK = wrong ] || {provider_fails(503)}", logged=True)
    stubs.run_all()
    assert stubs.tally("started") == ["broken", "wrong"]
    stubs.run_all("--retries", 2)
    assert [len(slot.runs) for slot in stubs.state.slots()] == [3, 1]


def test_a_rate_limit_skips_only_its_own_keys_queue_and_resume_picks_it_up(stubs):
    stubs.scenario()
    stubs.credentials(busy=DIRECT, calm=DIRECT | {"api_key_env": "CALM"})
    stubs.agent(
        f'if [ -n "$CALM" -o -e "$BOARD/go" ]; then {says()}; {WORKS}; else {provider_fails(429)}; fi', logged=True
    )
    env = KEY | {"CALM": "dummy"}
    result = stubs.run_all("--credentials", "busy,calm", "--repeat", 3, "--jobs", 1, env=env)
    assert (result.returncode, result.stdout.count("— rate-limited")) == (2, 2)
    assert stubs.statuses() == ["indeterminate", "skipped", "skipped", "pass", "pass", "pass"]
    (stubs.board / "go").touch()
    assert "KEY is not set" in stubs.quorum("resume").stderr
    assert stubs.quorum("resume", env=env).returncode == 2
    assert stubs.statuses() == ["indeterminate"] + ["pass"] * 5
    assert stubs.quorum("rerun", "--indeterminate", env=env).returncode == 0


def test_on_rate_limit_wait_keeps_the_queue_and_cools_down(stubs):
    stubs.scenario()
    stubs.agent(provider_fails(429), logged=True)
    with stubs.background("run-all", "--coding-agents", "stub", "--repeat", 2, "--jobs", 1, "--on-rate-limit", "wait"):
        state = stubs.wait_for(lambda state: state.tally["indeterminate"] and state.cooling)
        assert (state.tally["queued"], len(state.runs)) == (1, 1)
        assert "stub is paused for" in stubs.quorum("status").stdout


def test_a_429_pauses_launches_while_its_run_goes_on(stubs):
    stubs.scenario()
    stubs.agent(f"{provider_fails(429)}; {PARKS}", logged=True)
    with stubs.background("run-all", "--coding-agents", "stub", "--repeat", 2, "--jobs", 1):
        stubs.wait_for(lambda state: state.cooling)
        status = json.loads(stubs.quorum("adjust", "--jobs", 2, "--json").stdout)
        assert (status["jobs"], status["tally"]["running"], status["tally"]["queued"]) == (2, 1, 1)


def test_words_about_a_rate_limit_hold_nothing_up(stubs):
    stubs.scenario()
    stubs.agent(f"echo 429 rate limit | tee /dev/stderr; {says('API Error: 429 rate limit')}; {WORKS}", logged=True)
    assert stubs.run_all("--repeat", 2, "--jobs", 1).returncode == 0
    assert (stubs.statuses(), stubs.state.cooling) == (["pass", "pass"], {})


def test_a_401_stops_its_credential_although_the_cli_exits_0(stubs):
    stubs.scenario()
    stubs.credentials(bad=DIRECT)
    stubs.agent(f"{WORKS}; {provider_fails(401)}", logged=True)
    assert stubs.run_all("--credentials", "bad", "--repeat", 3, "--jobs", 1, env=KEY).returncode == 2
    assert holdups(stubs) == [None, "auth", "auth"]


def test_an_unpriced_model_is_unknown_and_never_free(stubs):
    stubs.scenario()
    stubs.agent(f"{says(model='zzz-9', input_tokens=9)}; {WORKS}", logged=True)
    summary = json.loads(stubs.run_all("--json").stdout)
    assert (summary["spent_usd"], summary["spend_is_complete"]) == (None, False)
    stubs.run_all("--repeat", 2, "--jobs", 1, "--budget-usd", 5)
    assert holdups(stubs) == [None, "budget"]


def test_a_credential_may_state_its_prices(stubs):
    stubs.scenario()
    stubs.credentials(odd=DIRECT | {"model": "zzz-9", "prices": {"input": 2, "output": 2}})
    stubs.agent(f"{says(model='zzz-9', input_tokens=500_000)}; {WORKS}", logged=True)
    assert stubs.run_all("--credentials", "odd", "--budget-usd", 5, env=KEY).returncode == 0
    assert stubs.state.spent_usd == 1


def test_another_model_in_the_log_of_a_direct_credential_is_indeterminate(stubs):
    stubs.scenario()
    stubs.credentials(mine=DIRECT)
    stubs.agent(f"{says(model='gpt-5.5', input_tokens=9)}; {WORKS}", logged=True)
    result = stubs.run_all("--credentials", "mine", env=KEY)
    assert result.returncode == 2 and "claude-opus-4-8, but gpt-5.5 answered" in result.stdout
