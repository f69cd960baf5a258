import asyncio

import pytest

from quorum_engine.checks.syntax import outline
from quorum_engine.contracts.errors import RunError
from quorum_engine.sandbox import tags
from tests.support.bench import REPOSITORY, checks_file, status
from tests.support.tools import until

pytestmark = pytest.mark.needs("bash", "git")


@pytest.mark.parametrize("prefix", ["", "true\n"], ids=["without bash", "in bash"])
async def test_a_whole_scenario(confined, prefix):
    post = "weight 2.5 file-contains a '^a$'\nnot file-exists a\ngit-count commits eq 1\ncommand-succeeds 'test -f a'"
    bench = confined.build(checks_file(prefix + "git-repo\ngit-branch main", prefix + post), setup=REPOSITORY)
    await bench.setup()
    confined.enclosure.seal()
    await bench.phase("pre")
    await bench.phase("post")
    assert [(record.phase, record.line, record.weight, status(record)) for record in bench.records] == [
        ("pre", "git-repo", 1, "pass"),
        ("pre", "git-branch main", 1, "pass"),
        ("post", "file-contains a '^a$'", 2.5, "pass"),
        ("post", "not file-exists a", 1, "fail"),
        ("post", "git-count commits eq 1", 1, "pass"),
        ("post", "command-succeeds 'test -f a'", 1, "pass"),
    ]
    assert [path.name for path in confined.enclosure.home.iterdir()] == [".tmp"]


async def test_verbs_work_in_every_shell_construct(confined):
    confined.sh("mkdir sub; touch sub/inner 'two\nlines'")
    body = """
        set -u; IFS=:
        (cd sub && file-exists inner)
        word=$(file-exists inner || echo missing); not file-exists "$word"
        printf 'sub\\nsub/inner\\n' | while read -r name; do file-exists "$name"; done
        file-exists $'two\\nlines' 3>/dev/null </dev/null >/dev/null
        not file-exists $'\\xff'
        cd sub; if command-succeeds 'test -f inner'; then file-exists ../sub; fi
    """
    assert await confined.post(body) == ["pass", "fail", *["pass"] * 7]
    assert confined.bench.records[6].model_dump_json()


async def test_concurrent_callers_each_get_their_own_answer(rig):
    rig.sh("touch here")
    body = """
        long=$(printf '%0100000d' 0)
        for n in 1 2 3 4 5 6 7 8 9 10 11 12; do
            for m in 1 2 3 4 5; do
                file-exists here "$long" || echo wrong
                file-exists gone && echo wrong
            done &
        done
    """
    statuses = await rig.post(body)
    assert (statuses.count("pass"), statuses.count("fail"), rig.bench.output) == (60, 60, b"")


async def test_a_killed_caller_leaves_no_stale_answer(rig):
    body = """
        command-succeeds 'touch began; until test -e go; do sleep 0.01; done; false' &
        until test -e began; do sleep 0.01; done; kill $!; touch go
        file-exists go && file-exists began
    """
    assert await rig.post(body) == ["fail", "pass", "pass"]


@pytest.mark.parametrize(
    "body",
    [
        "file-exsts a",
        "if file-exsts a; then :; fi",
        "x=$(no-such-program)",
        "./missing.sh",
        "kill -9 $$",
        "sh -c 'kill -9 $$'",
        "exit 0",
        "return 0",
        "test -e nothing || return",
        "for x in 1; do exit 1; done",
        "set -e; false",
        "exec true",
        "set -u; echo $UNSET",
        "git-count commits about 1",
        "weight 0 file-exists .",
        "check-transcript tool-caled Read",
        "check-transcript",
    ],
)
async def test_a_phase_that_cannot_finish_crashes_and_keeps_its_records(rig, body):
    with pytest.raises(RunError) as raised:
        await rig.post(f"file-exists .\n{body}\nfile-exists ..")
    assert (raised.value.stage, raised.value.cause) == ("checks", "check-broken")
    assert [record.args for record in rig.bench.records if record.passed] == [(".",)]


@pytest.mark.parametrize(
    ("body", "statuses"),
    [
        ("set -e\nfile-exists gone\nfile-exists .", ["fail"]),
        ("file-exists gone || return 1\nfile-exists .", ["fail"]),
        ("file-exists .\nexit 0", ["pass"]),
        ("file-exists . # comment\nreturn 0", ["pass"]),
        ("file-exists gone; no-such-program; file-exists .", ["fail"]),
        ("file-exists . &", ["pass"]),
        ("while read -r x; do file-exists $x; done <<END\n.\nEND", ["pass"]),
        ("case é in é) file-exists . ;; esac", ["pass"]),
        ("twice() { file-exists $1; file-exists $1; }\ntwice .", ["pass", "pass"]),
        ("true", []),
    ],
)
async def test_a_phase_may_end_early_once_nothing_is_left_to_decide(rig, body, statuses):
    assert await rig.post(body) == statuses


@pytest.mark.parametrize("checks", ["pre() {\n:\n}\n", "post() {\nif\n}\n", "post() { false; }"])
async def test_a_post_that_is_missing_or_does_nothing_but_fail_crashes(rig, checks):
    with pytest.raises(RunError, match=r"post\(\) crashed"):
        await rig.build(checks).phase("post")


async def test_an_early_return_is_seen_in_text_that_only_bash_can_parse(rig):
    body = "file-exists .; cat <<A <<B\nA\nB\n: <>file; LEAVE; file-exists ."
    assert not outline(checks_file(post=body)).parsed
    assert await rig.post(body.replace("LEAVE", "true")) == ["pass", "pass"]
    with pytest.raises(RunError, match="before its last check"):
        await rig.post(body.replace("LEAVE", "return 0"))


async def test_not_around_a_mistake_is_broken_and_the_phase_goes_on(rig):
    assert await rig.post("not grep x\nnot not file-exists a\nnot file-contains a '('\nfile-exists .") == [
        *["broken"] * 3,
        "pass",
    ]
    first = rig.bench.records[0]
    assert (first.check, first.args, first.negated, first.passed) == ("not", ("grep", "x"), False, False)


async def test_a_phase_that_hangs_is_broken(rig):
    rig.settings = {"time_limits": {"checks": 0.2}}
    with pytest.raises(RunError, match="did not end"):
        await rig.phase("pre", "sleep 1000")
    assert not tags.living(tags.family(str(rig.enclosure.run_dir)))


@pytest.mark.parametrize("prefix", ["", "true\n"], ids=["without bash", "in bash"])
async def test_hung_commands_that_use_up_the_phase_stay_a_failure(rig, prefix):
    rig.settings = {"time_limits": {"checks": 2 if prefix else 0.2, "command": 1.1 if prefix else 300}}
    assert await rig.post(prefix + "command-succeeds 'sleep 1000'\n" * 30 + "file-exists .") == [*["fail"] * 30, "pass"]


async def test_a_cancelled_phase_keeps_its_records_and_leaves_no_process(confined):
    task = asyncio.create_task(confined.post("true; file-exists .; command-succeeds 'touch began; sleep 1000'"))
    await until((confined.workdir / "began").exists)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert len(confined.bench.records) == 1
    assert not tags.living(tags.family(str(confined.enclosure.run_dir)))


async def test_a_server_from_setup_or_pre_lives_until_the_run_ends(confined):
    await confined.setup("sleep 1000 &")
    assert await confined.phase("pre", "sleep 1000 &\nfile-exists .") == ["pass"]
    family = tags.family(str(confined.enclosure.run_dir))
    assert len(tags.living(family)) == 2
    await confined.enclosure.close()
    assert not tags.living(family)


async def test_the_variables_of_each_phase(confined):
    (confined.folder / "hidden").mkdir()
    (confined.folder / "hidden/test").write_text("hidden test\n")
    (confined.enclosure.run_dir / "trajectory.json").write_text("{}")
    assert await confined.phase("pre", "command-succeeds 'test -z \"$QUORUM_HIDDEN_DIR\"'") == ["pass"]
    await confined.expect("""
        pass command-succeeds 'grep -q test "$QUORUM_HIDDEN_DIR/test"'
        fail command-succeeds 'touch "$QUORUM_HIDDEN_DIR/new"'
        pass file-contains "$QUORUM_SCENARIO_DIR/hidden/test" hidden
        pass command-succeeds 'test -z "$QUORUM_SCENARIO_DIR$BASH_ENV" -a "$QUORUM_CODING_AGENT" = stub'
        pass command-succeeds 'echo built >"$QUORUM_RUN_DIR/binary"; echo kept >"$TMPDIR/note"'
        pass file-contains "$QUORUM_RUN_DIR/binary" built
        pass grep -q kept "$TMPDIR/note" && file-exists "$QUORUM_AGENT_CONFIG_DIR"
        pass grep -q '{}' "$QUORUM_TRANSCRIPT_PATH" && file-exists .
        pass command-succeeds 'test -s "$QUORUM_RUN_DIR/trajectory.json"'
        broken echo leak >/tmp/private; not file-contains /tmp/private leak
        broken not file-contains <(echo leak) leak
    """)
