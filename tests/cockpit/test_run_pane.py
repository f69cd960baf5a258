from quorum_engine.contracts import journal as j
from quorum_engine.contracts.session import MAIN, Call, Result, Said, Spawned
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.sandbox import layout
from quorum_tui.viewing.conversation import nested
from tests.support.cockpit import cockpit
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import sample_batch


def one_run():
    client = MemoryClient(["a"], ["x"])
    return client, client.start("a", "x")


async def test_the_session_is_followed_until_the_operator_scrolls_back():
    client, run = one_run()
    client.log(run, *(Said(MAIN, None, f"step {n}.") for n in range(100)))
    async with cockpit(client) as operator:
        await operator.see("step 99.")
        client.log(run, Call(MAIN, None, "c", "Bash", {"command": "make"}))
        await operator.see("make", "running")
        client.log(run, Result(MAIN, None, "c", "first\nsecond\nthird\nlast", True, 2))
        await operator.see("exit 2", "last", without=["first"])
        await operator.press("enter enter")
        await operator.see("$ make", "first", "not following")
        await operator.press("g")
        await operator.see("step 0.")
        client.log(run, Said(MAIN, None, "newest"))
        client.finish(run, "pass")
        await operator.see("PASS", "step 0.", without=["newest"])
        await operator.press("f")
        await operator.see("newest", without=["not following"])


def test_subagents_nest_under_their_calls_however_late_or_wrong_the_link():
    events = [
        Call(MAIN, None, "1", "Agent", {}),
        Said(MAIN, None, "meanwhile"),
        Call("child", None, "2", "Agent", {}),
        Said("grandchild", None, "deep"),
        Call("p", None, "3", "Agent", {}),
        Call("q", None, "4", "Agent", {}),
        *(
            Spawned(thread, None, call)
            for thread, call in (("grandchild", "2"), ("child", "1"), ("p", "4"), ("q", "3"))
        ),
    ]
    order = [(step.key, depth) for step, depth in nested(enumerate(events))]
    assert order == [(0, 0), (2, 1), (3, 2), (1, 0), (4, 1), (5, 1)]


async def test_citations_and_files_are_links_with_a_way_back():
    async with cockpit(sample_batch()) as operator:
        await operator.press("n n enter")
        await operator.see("→ Bash   pytest -q", without=["pass rate"])
        await operator.press("j j enter")
        await operator.see("$ pytest -q", "....F")
        await operator.press("escape")
        await operator.see("The judge's finding")
        await operator.press("j j j j enter")
        await operator.see("class Store:", "coding-agent-workdir/cache/store.py")
        await operator.press("7")
        await operator.click("checks-output.log")
        await operator.see("collected 5 items")
        await operator.press("[")
        await operator.see("cache read", "96,000", "$0.31")
        await operator.press("escape")
        await operator.see("pass rate")
        await operator.press("z")
        await operator.see("pass rate", without=["Session"])


async def test_the_screen_tab_shows_the_terminal_or_else_the_output():
    client, run = one_run()
    client.write(run, layout.OUTPUT, b"\xff\xfe\x00 caf\xc3")
    async with cockpit(client) as operator:
        await operator.press("2")
        await operator.see("caf")
        client.write(run, layout.OUTPUT, b"\xa9 " + b"word " * 60 + b"END\n", append=True)
        await operator.see("café", "END")
        await operator.press("tab w")
        await operator.see("no wrap", without=["END"])
        await operator.press("l " * 16)
        await operator.see("END")
        await operator.press("w")
        for frame in ("> working", "> waiting"):
            client.write(run, layout.SCREEN, frame.encode())
            await operator.see(frame, without=["café"])


async def test_a_long_log_is_read_from_its_end_and_searched_throughout():
    client, run = one_run()
    client.write(run, layout.OUTPUT, b"".join(b"line %d %s\n" % (n, b"." * 60) for n in range(200_000)))
    async with cockpit(client) as operator:
        await operator.press("2 enter")
        await operator.see("line 199999 ")
        assert client.bytes_read < 500_000
        await operator.enter("/", "LINE 777")
        await operator.see("line 77799 ")
        await operator.press("N")
        await operator.enter("/", "nowhere")
        await operator.see("No match", "line 77798 ")
        await operator.press("g")
        await operator.see("line 0 ")
        await operator.enter("/", "line 150000 ")
        await operator.see("line 150001 ")
        await operator.press("escape G")
        await operator.see("line 199999 ", without=["/line"])


async def test_search_opens_the_step_that_holds_the_text():
    client, run = one_run()
    for n in range(300):
        result = f'{"filler " * 1500}\nsaid "{n}"'
        client.log(run, Call(MAIN, None, str(n), "Bash", {"command": f"try {n}"}), Result(MAIN, None, str(n), result))
    async with cockpit(client) as operator:
        await operator.see("try 299")
        await operator.press("enter")
        await operator.enter("/", 'said "7"')
        await operator.see('│ said "7"', "try 8")


async def test_a_line_of_20_mb_is_clipped_and_what_follows_it_shows():
    client, run = one_run()
    huge = b"x" * 20_000_000
    client.log(run, Said(MAIN, None, "before it"))
    client.write(run, layout.SESSION, b'{"type":"said","thread":"main","time":null,"text":"%s"}\n' % huge, append=True)
    client.log(run, Said(MAIN, None, "after it"))
    client.write(run, layout.OUTPUT, b"first\n" + huge + b"\nusage: 12 tokens\n")
    async with cockpit(client, (200, 50)) as operator:
        await operator.see("before it", "20.0 MB is clipped", "after it")
        await operator.press("2 enter")
        await operator.see("first", "+20.0 MB clipped", "usage: 12 tokens")
        await operator.press("g ?")
        await operator.see("Glyphs")


async def test_up_to_four_pinned_runs_are_live_side_by_side():
    client = sample_batch()
    async with cockpit(client, (200, 50)) as operator:
        await operator.press("v")
        await operator.see("No run is pinned")
        await operator.press("p n p . p . p l p")
        await operator.see("4 runs are pinned already")
        await operator.press("v")
        client.log(client.runs["cache", "codex", 2], Said(MAIN, None, "still at it"))
        await operator.see("invoice × claude #1", "codex #1", "codex #2", "codex #3", "still at it")
        await operator.press("tab 4")
        await operator.see("entry.age > 60")
        await operator.press("] y")
        await operator.see("The judge's finding")
        assert operator.app.clipboard == client.runs["cache", "codex", 0]
        await operator.press("p")
        await operator.see("codex #2", without=["codex #1"])
        await operator.press("escape")
        await operator.see("pass rate")
        assert len(operator.app.screen.pins) == 3


async def test_a_failure_is_put_beside_a_pass():
    async with cockpit(sample_batch()) as operator:
        await operator.press("n d")
        await operator.see("✗ cache × codex #1", "✓ cache × claude #1", "part after 2 calls", "age > 60", "expired")
        await operator.press("escape h d")
        await operator.see("No other run of cache has passed")


async def test_a_client_that_cannot_read_does_not_end_the_cockpit():
    client, _ = one_run()

    async def broken(*_):
        raise OSError("the link is down")

    client.stat = broken
    async with cockpit(client) as operator:
        await operator.see("Cannot read the run: the link is down", "pass rate")


async def test_a_long_reason_is_cut_with_an_ellipsis_and_stands_in_full_among_the_checks():
    client = MemoryClient(["a"], ["x"])
    reason = "word " * 60 + "; stray.bin changed, outside quorum_allowed_paths"
    run = client.finish(client.start("a", "x"), "fail", reason, triage="a check caught what the judge missed", score=5)
    client.verdicts[run] = Verdict(final="fail", final_reason=reason)
    async with cockpit(client, (50, 24)) as operator:
        await operator.see("FAIL  the agent's fault", "…", "The reason in full")
        await operator.press("enter")
        await operator.see("stray.bin")


async def test_a_run_that_is_reopened_to_be_graded_is_running_and_then_has_its_verdict():
    client = MemoryClient(["a"], ["x"])
    run = client.finish(client.start("a", "x", ago=500), "indeterminate", "cut", cause="stopped", triage="stopped")
    async with cockpit(client) as operator:
        await operator.see("INDETERMINATE", "1× cut")
        client.emit(j.Reopened(at=client.now - 7, run_id=run, grading=True))
        await operator.see("● checks 0:07", without=["INDETERMINATE", "1× cut"])
        client.finish(run, "pass")
        await operator.see("PASS", "100% 1/1")
