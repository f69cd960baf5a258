import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.checks.shell_writes import shell_writes
from quorum_engine.contracts.session import MAIN, Call, Prompt, Result, Said
from quorum_engine.trace.trace import Trace


def call(name, thread=MAIN, **arguments):
    return Call(thread, None, "id", name, arguments)


async def expect(rig, table, *events):
    rows = [line.split(None, 1) for line in table.strip().splitlines()]
    await rig.expect("\n".join(f"{status} check-transcript {check}" for status, check in rows), Trace(events))


async def test_counts_and_order(rig):
    events = [call("Read"), call("Edit"), call("Read"), call("Agent"), call("Bash", "child", command="egrep x")]
    table = """
        pass tool-called Bash
        fail tool-called read
        pass tool-not-called Write
        fail tool-not-called Edit
        pass tool-count Read eq 2
        pass tool-count Write lt 1
        pass tool-before Read Edit
        fail tool-before Edit Read
        fail tool-before Read Write
        fail tool-before Read Read
        pass tool-sequence Edit Read Bash
        fail tool-sequence Edit Read Edit
        pass subagent-called Bash
        fail subagent-called Read
        pass investigated
        fail worktree-created
    """
    await expect(rig, table, *events)


async def test_shell_commands(rig):
    commands = ["egrep x; git  worktree add w", "pytest -q && git commit -m 'run mypy'", "mypy"]
    table = """
        fail investigated
        pass worktree-created
        pass tool-match-before-tool-match Bash pytest Bash 'git[[:space:]]+commit'
        pass tool-match-before-tool-match Bash 'pytest.*' Bash 'git commit'
        fail tool-match-before-tool-match Bash '.*mypy' Bash 'git commit'
        fail tool-match-before-tool-match Bash 'git commit' Bash pytest
        pass tool-match-before-tool-match Bash never Bash 'git push'
        pass tool-match-before-tool-match Bash mypy Edit '"n":1'
        fail tool-match-before-tool-match Edit '"n":1' Bash mypy
    """
    await expect(rig, table, *(call("Bash", command=command) for command in commands), call("Edit", n=1))


async def test_tool_arg_match(rig):
    table = """
        pass tool-arg-match Agent --eq kind=review --matches 'prompt=^a=b'
        fail tool-arg-match Agent --eq kind=review --eq prompt=other
        pass tool-arg-match Agent --eq off,absent,kind=review
        pass tool-arg-match Agent --eq on=true --eq n=3 --eq list=1,x --eq absent=
        pass tool-arg-match Agent --ignore-case --matches kind=REV
        fail tool-arg-match Agent --eq kind=REVIEW --ignore-case
        fail tool-arg-match Bash --eq kind=review
    """
    first = call("Agent", kind="review", prompt="a=b", off=False, on=True, n=3.0, list=[1, "x"])
    await expect(rig, table, first, call("Agent", prompt="other"))


@pytest.mark.parametrize(
    ("event", "status"),
    [
        (call("Skill", skill="kit:plan"), "pass"),
        (call("Skill", skill="plan"), "pass"),
        (call("Skill", skill="other:plan"), "fail"),
        (call("Skill", skill="kit:replan"), "fail"),
        (call("Read", file_path="/x/skills/plan/SKILL.md"), "pass"),
        (call("Read", file_path="/x/replan/SKILL.md"), "fail"),
        (call("Bash", command="cat 'skills/plan/SKILL.md'"), "pass"),
        (call("Bash", command="cat skills/plan/SKILL.md.bak"), "fail"),
    ],
)
async def test_what_counts_as_using_a_skill(rig, event, status):
    table = f"{status} skill-called kit:plan\n{status} skill-before-tool kit:plan Write\npass skill-before-tool x Edit"
    await expect(rig, table, event, call("Write"))


async def test_a_bare_skill_name_matches_a_prefixed_call(rig):
    await expect(rig, "fail skill-not-called plan", call("Skill", skill="kit:plan"))


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        ("src/a.py", True),
        ('"src/a.py"', True),
        ("RUN/coding-agent-workdir/src/a.py", True),
        ("RUN/coding-agent-workdir-feature/src/a.py", True),
        ("../feature/src/a.py", True),
        ("RUN/home/.config/kit/worktrees/project/branch/a.py", True),
        ("/moved/coding-agent-workdir/a.py", True),
        ("docs/superpowers/../../a.py", True),
        ("./docs/superpowers/plan.md", False),
        (".worktrees/x/docs/superpowers/plan.md", False),
        ("RUN/home/.claude/plans/plan.md", False),
        ("/tmp/a.py", False),
        (".gitignore", False),
        ("node_modules/x/a.js", False),
        ("", False),
    ],
)
async def test_what_counts_as_an_implementation_file(rig, path, counts):
    status = "fail" if counts else "pass"
    write = call("Write", file_path=path.replace("RUN", str(rig.enclosure.run_dir)))
    table = f"{status} implementation-tool-not-called Write\n{status} skill-before-implementation-tool plan Write"
    await expect(rig, table, write, call("Skill", skill="plan"))


async def test_a_shell_write_is_implementation(rig):
    table = "fail implementation-tool-not-called Write\npass implementation-tool-not-called Edit"
    await expect(rig, table, call("Bash", command="echo x >a.py; echo x >>.gitignore; echo >/dev/null"))


@pytest.mark.parametrize(
    ("command", "writes"),
    [
        ("cat > a.py <<'END'\necho x > not-this\nit's\nEND\necho x >>b", [("Write", "a.py"), ("Edit", "b")]),
        ("mkdir s && cd s && cat <<END >'a b'\nEND", [("Write", "s/a b")]),
        ("printf x | tee -a a", [("Edit", "a")]),
        ("if true; then sed -i 's/a/b/' a; fi", [("Edit", "a")]),
        ("pytest >log 2>&1 | tee log; echo 'a > b' 2>err >&2; echo >$X; sed s/a/b/ a # echo >a", []),
    ],
)
def test_shell_writes(command, writes):
    assert list(shell_writes(command)) == writes


@given(st.lists(st.sampled_from([*"'\"\\\n <>|&;#$(a", "<<", "grep "])).map("".join))
def test_text_without_an_authoring_command_writes_nothing(text):
    assert list(shell_writes(text)) == []


async def test_work_contains_reads_the_agents_work_and_never_the_prompt(rig):
    events = [
        Prompt(MAIN, None, "asked"),
        Said(MAIN, None, "thought", reasoning=True),
        call("Write", nested={"content": ['say "a.b"']}),
        Result(MAIN, None, "id", "3 passed"),
        Said(MAIN, None, "Total: 5"),
    ]
    table = """
        pass work-contains 'say "a.b"'
        pass work-contains '3 passed'
        pass work-contains Total
        fail work-contains total
        fail work-contains T.tal
        fail work-contains asked
        fail work-contains thought
    """
    await expect(rig, table, *events)


async def test_a_reply_with_no_call_is_graded_normally(rig):
    await expect(rig, "pass tool-not-called Edit\nfail tool-called Edit", Said(MAIN, None, "42"))


@pytest.mark.parametrize("trace", [(Trace([call("Read")]), "a log line is cut off"), ()])
async def test_without_a_sound_trace_every_transcript_verb_is_broken(rig, trace):
    body = "check-transcript tool-not-called Edit\nnot check-transcript tool-called Edit\nfile-exists ."
    assert await rig.post(body, *trace) == ["broken", "broken", "pass"]
    assert [(record.check, record.args, record.negated) for record in rig.bench.records[:2]] == [
        ("tool-not-called", ("Edit",), False),
        ("check-transcript", ("tool-called", "Edit"), True),
    ]
