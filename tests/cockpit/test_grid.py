from textual.events import Paste

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.control import Adjust, Note, Rerun, Start, Stop
from quorum_engine.contracts.session import MAIN, Said
from quorum_engine.sandbox import layout
from tests.support.cockpit import cockpit
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import sample_batch
from tests.support.tools import until


async def test_headers_stay_while_a_large_grid_scrolls():
    client = MemoryClient([f"scenario-{n}" for n in range(1000)], [f"arm-{n}" for n in range(10)])
    async with cockpit(client, (80, 24)) as operator:
        await operator.press("G l l l l l l l l l")
        await operator.see("scenario-999 × arm-9", "scenario 1,000/1,000", "arm 10/10", "pass rate", without=["arm-0"])
        await operator.press("g pagedown")
        await operator.see("scenario 7/1,000")


async def test_filter_and_sort():
    async with cockpit(sample_batch()) as operator:
        grid = operator.app.screen.grid
        for query, scenarios, arms in [
            ("TTL", ["cache"], ["claude", "codex", "pi"]),
            ("tag:py cod", ["invoice", "cache"], ["codex"]),
            ("is:fail is:ind", ["cache"], ["codex", "pi"]),
        ]:
            await operator.enter("/", query)
            assert (grid.scenarios, grid.arms) == (scenarios, arms)
        await operator.enter("/", "zz")
        await operator.see("Nothing matches")
        await operator.press("j space s n escape o")
        assert grid.scenarios == ["cache", "invoice", "worktree-from-main"]
        await operator.press("/ g i t escape")
        await operator.see("by failures", "invoice")


async def test_marked_cells_are_steered_after_one_confirmation_with_a_count():
    client = sample_batch()
    async with cockpit(client) as operator:
        await operator.press("j space l space x")
        await operator.see("Stop 3 runs?", "1 running", "2 waiting")
        await operator.press("n")
        assert client.sent == []
        await operator.press("x y")
        await operator.see("pass rate", without=["marked"])
        await operator.enter("/", "worktree")
        await operator.press("a s")
        await operator.see("Start 6 runs?", "Real money: 3 runs")
        await operator.press("y")
        await until(lambda: len(client.sent) == 2)
    assert client.sent == [
        Stop(cells=(("cache", "claude"), ("cache", "codex"))),
        Start(cells=(("worktree-from-main", "claude"), ("worktree-from-main", "pi"))),
    ]
    assert client.closed


async def test_the_focused_run_or_cause_is_what_is_steered():
    client = sample_batch()
    async with cockpit(client) as operator:
        await operator.press("n n tab r")
        await operator.see("Rerun 1 run?", "Real money")
        await operator.press("y escape c j j")
        await operator.see("cache × pi #1")
        await operator.press("r")
        await until(lambda: len(client.sent) == 2)
    assert client.sent == [Rerun(tickets=(("cache", "codex", 1),)), Rerun(tickets=(("cache", "pi", 0),))]


async def test_an_action_that_cannot_work_says_why():
    client = sample_batch()
    async with cockpit(client) as operator:
        await operator.press("x")
        await operator.see("Nothing to stop")
        await operator.enter("J", "0")
        await operator.see("Jobs are a whole number")
        await operator.enter("B", "nan")
        await operator.see("A budget is a number")
        await operator.press("G l")
        await operator.see("not in the plan: unavailable", "no key is set")
        await operator.press("y")
        await operator.see("no run here")
        client.refusal = "the disk is full"
        await operator.enter("B", "$75")
        await operator.see("the disk is full")
    assert client.sent == [Adjust(budget_usd=75)]


async def test_read_only_drops_the_actions_that_steer():
    client = sample_batch()
    async with cockpit(client, read_only=True) as operator:
        await operator.see("read-only", "n next fail", without=["s start"])
        await operator.press("j s x r S X P J B m")
        await operator.see("Read-only: the cockpit was opened with --read-only")
        await operator.press("?")
        await operator.see("Copy the run's id", without=["Stop the whole batch"])
    assert client.sent == []


async def test_failures_are_walked_noted_and_copied():
    client = sample_batch()
    async with cockpit(client) as operator:
        await operator.press("n")
        await operator.see("cache × codex #1", "a check caught it", "1 failed, 4 passed")
        await operator.press("n")
        await operator.see("cache × codex #2", "The judge's finding: fail")
        await operator.press("n")
        await operator.see("cache × pi #1", "provider trouble · the provider's fault", "drive")
        await operator.press("n N y")
        await operator.enter("m", "again")
        await until(lambda: client.sent)
        assert operator.app.clipboard == client.runs["cache", "pi", 0]
    assert client.sent == [Note(run_id=client.runs["cache", "pi", 0], text="again")]


async def test_failures_group_by_cause_and_leave_when_regraded():
    client = MemoryClient(["a", "b"], ["x"])
    runs = [client.finish(client.start(name, "x"), "fail", "no tests", triage="judge caught it") for name in "ab"]
    async with cockpit(client) as operator:
        await operator.see("2× no tests", "a, b × x")
        await operator.press("c l")
        await operator.see("✗ b × x #1")
        client.emit(*(j.Regraded(run_id=run, outcome=j.Outcome(final="pass", reason="")) for run in runs))
        await operator.see("No run has failed", "regraded", "100% 2/2")


async def test_quiet_runs_limiters_and_holdups_are_flagged():
    client = MemoryClient(["a", "b"], ["x"])
    run = client.start("a", "x", host="box")
    client.log(run, Said(MAIN, None, "thinking"))
    client.now += 200
    client.emit(j.Cooling(limiter="openai", until=client.now + 90), j.Skipped(tickets=[("b", "x", 0)], reason="budget"))
    async with cockpit(client) as operator:
        await operator.see("● quiet 3:20", "openai is rate-limited for 1:30", "box ●1", "○ budget")
        client.emit(j.Rationed(waiting=True))
        await operator.see("Runs wait: those in flight may need the budget. B raises it.")
        client.log(run, Said(MAIN, None, "back"))
        await operator.see("● agent 3:20", without=["quiet"])


async def test_rehearsed_dollars_are_never_shown_as_spend():
    client = MemoryClient(["a"], [j.ArmInfo(name="x", agent="x", mode="rehearsed")], repeat=40)
    client.finish(client.start("a", "x"), "pass", spending=j.Spending(agent_usd=3))
    async with cockpit(client) as operator:
        await operator.press("6")
        await operator.see("rehearsed, no spend", "this run is rehearsed", "✓1 ○39", without=["$"])


async def test_mouse_palette_and_theme():
    async with cockpit(sample_batch()) as operator:
        await operator.click("✗✗●")
        await operator.see("cache × codex #1")
        await operator.click("Diff")
        await operator.see("entry.age > 60")
        await operator.click("the provider answered")
        await operator.see("cache × pi #1")
        await operator.click("pytest -q   ")
        await operator.click("help")
        await operator.see("Glyphs")
        await operator.press("escape ctrl+p t h e m e")
        await operator.see("Switch between the dark", without=["Attach a note"])
        await operator.press("enter")
        await until(lambda: operator.app.theme == "quorum-light")


async def test_a_run_that_only_prints_is_not_quiet():
    client = MemoryClient(["a"], ["chatty", "silent"])
    chatty, _ = client.start("a", "chatty"), client.start("a", "silent")
    client.now += 200
    client.write(chatty, layout.OUTPUT, b"working\n")
    async with cockpit(client) as operator:
        await operator.see("● agent 3:20", "● quiet 3:20")


async def test_a_filter_moves_the_cursor_to_a_match_narrows_the_causes_and_owns_up_to_hidden_marks():
    client = MemoryClient(["a", "b"], ["x", "y"], repeat=2)
    for scenario, arm, final in (("a", "x", "pass"), ("a", "y", "fail"), ("b", "x", "fail")):
        for slot in (0, 1):
            client.finish(client.start(scenario, arm, slot), final, "no tests", triage="judge caught it")
    async with cockpit(client) as operator:
        await operator.see("4× no tests", "✓ a × x #1")
        await operator.enter("/", "is:fail")
        await operator.see("✗ a × y #1")
        await operator.press("space")
        await operator.enter("/", "b")
        await operator.press("r")
        await operator.see("Rerun 1 run?", "The filter hides 1 marked cell.", "else it gets one more")
        await operator.press("n c r")
        await operator.see("2× no tests", "Rerun 2 runs?", "Of b × x.")
        await operator.press("n escape")
        await operator.enter("/", "is:odd")
        await operator.see("is: takes pass, fail")


async def test_a_pause_shows_with_nothing_queued_and_the_question_says_what_it_holds_back():
    client = MemoryClient(["a"], ["x"], repeat=2)
    client.emit(j.Adjusted(paused=True))
    async with cockpit(client) as operator:
        await operator.see("The queue is paused.")
        await operator.press("s")
        await operator.see("Start 2 runs?", "The pause does not hold these back.")
        await operator.press("n S")
        await operator.see("They wait until P ends the pause.")


async def test_stopping_lost_and_cut_short_runs_read_as_such():
    client = MemoryClient(["a"], ["x"])
    run = client.start("a", "x", phase="stopping")
    async with cockpit(client) as operator:
        await operator.see("● stopping", "   stopping")
        client.emit(j.EngineChanged(status="lost"))
        await operator.see("1 lost", "The engine died.", without=["●1"])
        client.finish(run, "indeterminate", cause="interrupted")
        await operator.see("unfinished", without=["The engine died."])


async def test_every_line_of_a_pasted_note_is_kept():
    client = sample_batch()
    async with cockpit(client) as operator:
        await operator.press("m")
        await operator.see(" note ")
        operator.app.post_message(Paste("first\nsecond"))
        await operator.see("first second")


async def test_the_theme_can_start_light(monkeypatch):
    monkeypatch.setenv("QUORUM_THEME", "Light")
    async with cockpit(sample_batch()) as operator:
        assert operator.app.screen.styles.background.hex == "#FCFBF8"


async def test_the_wheel_moves_whatever_is_under_it():
    client = sample_batch()
    client.log(client.runs["invoice", "claude", 0], *(Said(MAIN, None, f"line {n}.") for n in range(99)))
    async with cockpit(client) as operator:
        screen = operator.app.screen
        await operator.see("line 98.")
        for panel, down, shown, gone in (
            (screen.pane, False, "line 95.", "line 96."),
            (screen.pane, True, "line 98.", "reading…"),
            (screen.grid, True, "cache × claude #1", "line 98."),
            (screen.grid, False, "invoice × claude #1", "cache × claude #1"),
            (screen.causes, True, "cache × codex #2", "invoice × claude #1"),
            (screen.causes, False, "cache × codex #1", "cache × codex #2"),
        ):
            operator.wheel(panel, down)
            await operator.see(shown, without=[gone])
