"""Verbs about a repository. Git runs confined wherever the repository's settings may be the agent's."""

import os
from pathlib import Path

from quorum_engine.checks.arguments import compares
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Outcome, Spoiled, Verb
from quorum_engine.sandbox import spawn
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.spawn import Completed, Process, Sink

RECORDED_HEAD = "quorum-recorded-head"
_LAUNCH_CWD = "?? .quorum-launch-cwd"
_LONGEST_ANSWER = 64 << 20
_GIT_FAILED = 128
_ENVIRONMENT = {
    "LC_ALL": "C",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "GIT_GRAFT_FILE": f"{os.devnull}/none",
}
_SETTINGS = (
    *("-c", "core.fsmonitor=", "-c", "core.untrackedCache=false", "-c", f"core.hooksPath={os.devnull}"),
    *("-c", f"core.excludesFile={os.devnull}", "-c", "core.trustctime=true", "-c", "core.checkStat=default"),
)
# One process serves git-repo and git-branch. It exits 1, after its first line, on a branch with no commit.
_HEAD = ("rev-parse", "--is-inside-work-tree", "--symbolic-full-name", "--quiet", "--verify", "HEAD")


async def git_repo(site: Site) -> Outcome:
    if _work_tree(site, ".") is None:
        return Outcome(False, "there is no git repository")
    await Repository(site).ask(*_HEAD, may_be_empty=True)
    return Outcome(True, "it is a git repository")


async def git_branch(site: Site, name: str) -> Outcome:
    repository = Repository(site)
    reference = (await repository.ask(*_HEAD, may_be_empty=True))[1:] or await repository.ask("symbolic-ref", "HEAD")
    if reference == ["HEAD"]:
        return Outcome(name == "detached", "HEAD is detached")
    branch = "".join(reference).removeprefix("refs/heads/")
    return Outcome(branch == name != "detached", f"the branch is {branch}")


async def git_clean(site: Site) -> Outcome:
    return _cleanliness(await Repository(site).dirt())


async def git_count(site: Site, what: str, op: str, number: str) -> Outcome:
    repository = Repository(site)
    if what == "worktrees":
        count = sum(line.startswith("worktree ") for line in await repository.ask("worktree", "list", "--porcelain"))
    elif not (count := int(*await repository.ask("rev-list", "--count", "--ignore-missing", "HEAD", "--"))):
        await repository.require_unborn()
    return Outcome(compares(count, op, number), f"{what}: {count}")


async def assert_checkout_clean(site: Site, folder: str = ".") -> Outcome:
    repository = Repository(site, folder)
    dirt = [line for line in await repository.dirt() if line != _LAUNCH_CWD]
    git_dir, *head = await repository.ask(
        "rev-parse", "--absolute-git-dir", "-q", "--verify", "HEAD", may_be_empty=True
    )
    located = site.enclosure.locate(Path(git_dir, RECORDED_HEAD))
    recorded = read_beneath(located.parent, located.name, 256) if located else None
    if recorded is not None and (commit := recorded.decode(errors="replace").split()) != head:
        dirt.append(f"HEAD is not the recorded {''.join(commit)[:12]}")
    return _cleanliness(dirt)


class Repository:
    def __init__(self, site: Site, folder: str = ".") -> None:
        if (root := _work_tree(site, folder)) is None:
            raise Spoiled("there is no git repository")
        self._site = site
        self._root = root

    async def ask(self, *args: str, may_be_empty: bool = False) -> list[str]:
        site, key = self._site, (str(self._root), *args)
        if key not in site.git_answers:
            site.git_answers[key] = await self._run(args)
        result = site.git_answers[key]
        if result.ok or (may_be_empty and result.status == 1 and result.stdout):
            return result.stdout.decode(errors="replace").splitlines()
        site.vouch_for(result)
        site.hung |= result.timed_out
        message = f"git {args[0]} " + ("did not end" if result.timed_out else f"failed: {result.complaint[-300:]}")
        raise site.blame(message) if result.timed_out or result.status >= _GIT_FAILED else Broken(message)

    async def dirt(self) -> list[str]:
        changed = await self.ask("status", "--porcelain", "--untracked-files=normal", "--ignore-submodules=none")
        unwatched = [line[2:] for line in await self.ask("ls-files", "-v") if line[0] == "S" or line[0].islower()]
        return changed + [f"git is told not to look at {name}" for name in unwatched]

    async def require_unborn(self) -> None:
        """Tells a branch with no commit yet from one whose commit is lost."""
        await self.ask("symbolic-ref", "HEAD")
        if (await self.ask(*_HEAD, may_be_empty=True))[1:]:
            raise self._site.blame("the commit that HEAD names is missing")

    async def _run(self, args: tuple[str, ...]) -> Completed:
        site, enclosure = self._site, self._site.enclosure
        if site.out_of_time:
            raise Spoiled("not run: earlier commands hung and used up the time")
        argv = [site.program("git"), f"--git-dir={self._root}/.git", f"--work-tree={self._root}", *_SETTINGS, *args]
        env = {"PATH": enclosure.inherited["PATH"], **_ENVIRONMENT}
        trusted = args == _HEAD and self._is_as_set_up()

        def start(stdout: Sink, stderr: Sink) -> Process:
            return enclosure.start(argv, cwd=self._root, env=env, stdout=stdout, stderr=stderr, trusted=trusted)

        return await spawn.complete(start, site.command_seconds, _LONGEST_ANSWER)

    def _is_as_set_up(self) -> bool:
        """No agent has been here, and the sandbox would show git the same folder."""
        git_dir = self._root / ".git"
        is_plain = git_dir.is_dir() and not git_dir.is_symlink() and not (git_dir / "commondir").exists()
        return self._site.phase == "pre" and self._root == self._site.enclosure.workdir and is_plain


def _work_tree(site: Site, folder: str) -> Path | None:
    """The nearest folder with a .git, short of those that enclose the run."""
    enclosure = site.enclosure
    located = enclosure.locate(site.path(folder))
    if located is None or not located.is_dir():
        return None
    while not enclosure.run_dir.is_relative_to(seen := site.as_seen(located)):
        if os.path.lexists(located / ".git"):
            return seen
        located = located.parent
    return None


def _cleanliness(dirt: list[str]) -> Outcome:
    return Outcome(not dirt, "; ".join(dirt[:20]) or "the work tree is clean")


VERBS = (
    Verb("git-repo", git_repo),
    Verb("git-branch NAME", git_branch),
    Verb("git-clean", git_clean, negative=True),
    Verb("git-count commits|worktrees OP N", git_count),
    Verb("assert-checkout-clean [PATH]", assert_checkout_clean, negative=True),
)
