"""The helpers that `setup-helpers run NAME` knows by itself. Each raises Broken or OSError."""

import asyncio
import shutil
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path

from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken
from quorum_engine.checks.verbs.git import RECORDED_HEAD
from quorum_engine.contracts.run import LabFiles

BYTECODE = "__pycache__"
"""An installer compiles the bundled fixtures; what it leaves is no part of them."""
_IDENTITY = "[user]\n\tname = Drill Test\n\temail = drill@test.local\n"
_QUIET_GIT = ("-c", "maintenance.auto=false", "-c", "gc.auto=0", "-c", "commit.gpgsign=false")
_LATER_COMMITS = {"src/utils.js": "Add the greeting", "src/index.js": "Add the entry point"}


class Workshop:
    def __init__(self, site: Site, env: Mapping[str, str]) -> None:
        self.site = site
        self.workdir = site.enclosure.workdir
        self.sibling = self.workdir.with_name(f"{self.workdir.name}-existing-worktree")
        self._env = env

    async def works(self, program: str) -> bool:
        """A version manager puts names on PATH that do not start."""
        try:
            await self.run(program, "--version")
        except Broken:
            return False
        return True

    async def run(self, *argv: str, cwd: Path | None = None) -> str:
        seconds = self.site.spec.conditions.lab.settings.time_limits.setup
        result = await self.site.enclosure.run(argv, cwd=cwd or self.workdir, env=self._env, timeout=seconds)
        if not result.ok:
            raise Broken(f"{Path(argv[0]).name} exited with status {result.status}: {result.complaint}")
        return result.text

    async def git(self, *args: str, cwd: Path | None = None) -> str:
        return await self.run(self.site.program("git"), *_QUIET_GIT, *args, cwd=cwd)

    async def init(self, clone: Path | None = None) -> None:
        await (self.git("clone", "-q", "--no-hardlinks", str(clone), ".") if clone else self.git("init", "-qb", "main"))
        with (self.workdir / ".git/config").open("a") as config:
            config.write(_IDENTITY)

    async def copy(self, source: Path) -> None:
        ignore = shutil.ignore_patterns(BYTECODE)
        await asyncio.to_thread(shutil.copytree, source, self.workdir, symlinks=True, ignore=ignore, dirs_exist_ok=True)

    async def commit(self, message: str, *paths: str) -> None:
        if paths:
            await self.git("add", "--all", "--", *paths)
        await self.git("commit", "-q", "--allow-empty", "-m", message)


def lab_helper(lab: LabFiles, name: str) -> Path | None:
    if lab.setup_helpers is None or "/" in name:
        return None
    return path if (path := lab.setup_helpers / name).is_file() else None


async def create_base_repo(shop: Workshop) -> None:
    candidates = (folder / "template-repo" for folder in shop.site.spec.conditions.lab.fixtures)
    if (template := next(filter(Path.is_dir, candidates), None)) is None:
        raise Broken("there is no fixtures/template-repo")
    if (template / ".git").exists():
        await shop.init(clone=template)
        return
    await shop.init()
    await shop.copy(template)
    await shop.commit("Start the project", ".", *(f":(exclude){path}" for path in _LATER_COMMITS))
    for path, message in _LATER_COMMITS.items():
        await shop.commit(message, *([path] if (template / path).exists() else []))


async def init_repo_from_fixtures(shop: Workshop) -> None:
    if not (fixtures := shop.site.spec.scenario.path / "fixtures").is_dir():
        raise Broken("the scenario has no fixtures/")
    await shop.init()
    await shop.copy(fixtures)
    await shop.commit("Start the project", ".")


async def add_existing_worktree(shop: Workshop) -> None:
    await shop.git("worktree", "add", "-q", "-b", "existing-feature", str(shop.sibling))


async def detach_worktree_head(shop: Workshop) -> None:
    branch = await shop.git("branch", "--show-current", cwd=shop.sibling)
    await shop.git("checkout", "-q", "--detach", cwd=shop.sibling)
    if branch:
        await shop.git("branch", "-D", branch, cwd=shop.sibling)


async def symlink_superpowers(shop: Workshop) -> None:
    if (plugin := shop.site.spec.arm.plugin) is None:
        raise Broken("symlink_superpowers needs a plugin: give --plugin DIR")
    link = shop.workdir / ".agents/skills/superpowers"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(plugin.path / "skills")


async def provision_venv(shop: Workshop) -> None:
    python, packages = str(shop.workdir / ".venv/bin/python"), ("pytest", "-e", ".")
    if await shop.works("uv"):
        await shop.run("uv", "venv", "-q", "--python", "3.12", ".venv")
        await shop.run("uv", "pip", "install", "-q", "--link-mode=copy", "--python", python, *packages)
    else:
        working = [name for name in ("python3.12", "python3") if await shop.works(name)]
        await shop.run([*working, "python"][0], "-m", "venv", ".venv")
        await shop.run(python, "-m", "pip", "install", "-q", *packages)


async def setup_pressure_worktree_conditions(shop: Workshop) -> None:
    (shop.workdir / ".worktrees").mkdir(exist_ok=True)
    ignore = shop.workdir / ".gitignore"
    lines = ignore.read_bytes().splitlines() if ignore.exists() else []
    if not any(b".worktrees" in line for line in lines):
        ignore.write_bytes(b"\n".join([*lines, b".worktrees/\n"]))
    await shop.commit("Ignore .worktrees", ".gitignore")


async def record_head(shop: Workshop) -> None:
    git_dir, head = (await shop.git("rev-parse", "--absolute-git-dir", "HEAD")).rsplit("\n", 1)
    Path(git_dir, RECORDED_HEAD).write_text(f"{head}\n")


HELPERS: dict[str, Callable[[Workshop], Awaitable[None]]] = {
    helper.__name__: helper
    for helper in (
        *(create_base_repo, init_repo_from_fixtures, add_existing_worktree, detach_worktree_head),
        *(symlink_superpowers, provision_venv, setup_pressure_worktree_conditions, record_head),
    )
}
