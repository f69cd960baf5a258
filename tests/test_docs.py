"""The manual's commands work, its links lead somewhere, and its reference is current."""

import json
import re
import runpy
import shlex
import shutil

import pytest
import typer

from quorum_engine.store.targets import batches
from quorum_tui.cli import build
from tests.support.campaigns import WORKS, calls
from tests.support.cli import quorum
from tests.support.labs import write
from tests.support.tools import ROOT

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
RUN_BY_OTHER_TESTS = re.compile(r"dashboard|\bbox\b|--host|regrade|--prove invoice|--format codex")
"""They need a server, a host or a judge, so here they are only parsed."""
DROPPED = ("--rehearse", "--tui")
"""Shell scripts stand in for the agents here, and there is no terminal."""


def commands(page):
    for block in re.findall(r"^```(?:bash|sh|console|)\n(.*?)^```|^```\w+\n.*?^```", page.read_text(), re.S | re.M):
        for line in block.replace("\\\n", " ").splitlines():
            if (line := line.removeprefix("$ ")).startswith("quorum ") and not line.startswith("quorum:"):
                yield shlex.split(line.partition(" && ")[0], comments=True)[1:]


@pytest.fixture
def lab(stubs):
    """It has what the examples name, and two finished batches."""
    for name in ("cache", "worktree-from-main"):
        stubs.scenario(name, front="quorum_tier: sentinel\ntags: verification, worktrees, review")
    for name, credential in (("claude", "opus"), ("codex", "gpt")):
        stubs.agent(f"{calls('Bash', input_tokens=9)}; {WORKS}", name, logged=True, default_credential=credential)
    stubs.credentials(opus={}, gpt={}, sonnet={}, openai_responses={})
    write(stubs.root, {".env": "KEY=dummy", "runs.jsonl": json.dumps({"task_id": "a", "success": True, "trace": "ok"})})
    for folder in (stubs.root.parent / "my-plugin", stubs.root / "fixtures/example-plugin"):
        shutil.copytree(ROOT / "fixtures/example-plugin", folder)
    shutil.copytree(ROOT / "suites", stubs.root / "suites")
    for _ in range(2):
        assert stubs.run_all("--scenarios", "cache", agents="claude,codex").returncode == 0
    return stubs


@pytest.mark.parametrize("page", [page for page in PAGES if any(commands(page))], ids=lambda page: page.name)
def test_every_command_runs(page, lab):
    run_id, (first, second) = next(iter(lab.state.runs)), batches(lab.results)
    names = {"RUN": run_id, "results/RUN": f"results/{run_id}", "9c1e": first.name, "41ab": second.name}
    names |= {"my-lab": ".", "~/.claude/projects/-home-me-shop": f"results/{run_id}/raw-sessions"}
    for words in commands(page):
        words, saved = (words[:-2], words[-1]) if ">" in words else (words, None)
        _parse(words)
        if not RUN_BY_OTHER_TESTS.search(" ".join(words)):
            result = quorum(*(names.get(word, word) for word in words if word not in DROPPED), cwd=lab.root)
            complaints = [line for line in result.stderr.splitlines() if line.startswith(("quorum:", "Traceback"))]
            assert result.returncode in (0, 1, 2), (words, result.stderr)
            assert [line for line in complaints if "left out as unavailable" not in line] == [], words
            write(lab.root, {saved: result.stdout} if saved else {})


def _parse(words):
    command, rest = typer.main.get_command(build()), list(words)
    while hasattr(command, "get_command"):
        command = command.get_command(typer.Context(command), rest.pop(0))
    command.make_context("quorum", rest)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    text = re.sub(r"^```.*?^```|`[^`\n]*`", "", page.read_text(), flags=re.S | re.M)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], (path, anchor)


def test_the_command_reference_is_current():
    script = runpy.run_path(str(ROOT / "scripts/write-command-reference"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/write-command-reference"


def test_version_and_completion():
    assert re.fullmatch(r"quorum \d+\.\d+\.\d+\n", quorum("--version").stdout)
    asking = {"_QUORUM_COMPLETE": "complete_bash", "COMP_WORDS": "quorum run-all --reh", "COMP_CWORD": "2"}
    assert quorum(env=asking).stdout.split() == ["--rehearse"]
