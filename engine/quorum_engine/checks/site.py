"""Everything that a verb can look at during one phase."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, TypeVar

from quorum_engine.checks.deadline import Deadline, within
from quorum_engine.checks.verb import Broken, Spoiled
from quorum_engine.contracts.run import RunSpec
from quorum_engine.contracts.session import Call
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.enclosure import Enclosure
from quorum_engine.sandbox.spawn import Completed, Sink
from quorum_engine.trace.trace import Trace

T = TypeVar("T")
SEARCH_SECONDS = 60


@dataclass
class Site:
    spec: RunSpec
    enclosure: Enclosure
    phase: Literal["setup", "pre", "post"]
    plugin_problem: Callable[[], str | None]
    output: Sink
    cwd: Path
    """Where the verb being answered was called, as the agent would name it."""
    trace: Trace = field(default_factory=Trace)
    trace_gap: str | None = None
    hung: bool = False
    """A command has run into its time limit."""
    out_of_time: bool = False
    """Hung commands have used up the phase, so no more are started."""
    git_answers: dict[tuple[str, ...], Completed] = field(default_factory=dict)
    """Good until something runs that could change a repository."""
    _scratch: list[Path] = field(default_factory=list)

    @property
    def command_seconds(self) -> float:
        limits = self.spec.conditions.lab.settings.time_limits
        return min(limits.command, limits.checks)

    @cached_property
    def calls(self) -> list[Call]:
        return self.trace.calls

    @cached_property
    def hidden(self) -> Path | None:
        """The scenario's hidden tests, where this phase may read them."""
        folder = self.spec.scenario.path / "hidden"
        return folder if self.phase == "post" and folder.is_dir() else None

    @property
    def readable(self) -> list[Path]:
        """What this phase's processes may read, and the agent could not."""
        checks, paths = self.spec.scenario.checks, [self.hidden] if self.hidden else []
        if self.phase == "post" and ("QUORUM_TRANSCRIPT_PATH" in checks or layout.TRAJECTORY in checks):
            paths.append(self.enclosure.run_dir / layout.TRAJECTORY)
        return paths

    def blame(self, message: str) -> Exception:
        """The error for damage that, after its run, is the agent's doing."""
        return Spoiled(message) if self.phase == "post" else Broken(message)

    def vouch_for(self, result: Completed) -> None:
        """Raises Broken for a failure that a freeze may have caused, as by running out a test's own time limit."""
        if result.stalled_seconds and not result.ok:
            raise Broken(f"quorum itself stood still for {result.stalled_seconds:.0f} s while it ran")

    def move_to(self, cwd: str) -> None:
        """Bash has run since the last verb, and may have changed anything."""
        self.cwd = self.as_seen(Path(cwd))
        self.git_answers.clear()

    def as_seen(self, located: Path) -> Path:
        """The inverse of `Enclosure.locate`."""
        run_dir = self.enclosure.run_dir
        return Path(f"{located}/".replace(f"{run_dir}/{layout.YARD}/", f"{run_dir}/", 1))

    def path(self, word: str) -> Path:
        """The path that an argument names. Raises Broken if quorum would find another file there than bash does."""
        path = self.cwd / word
        plain = os.path.normpath(path)
        if f"{plain}/".startswith(f"{self.enclosure.run_dir}/"):
            return path
        if plain.startswith(("/dev/", "/proc/")) or (self.phase == "post" and not self._is_shared(Path(plain))):
            raise Broken(f"{plain} is outside the run; keep such files in $TMPDIR or $QUORUM_RUN_DIR")
        return path

    def program(self, name: str) -> str:
        if found := find_program(name, self.enclosure.inherited["PATH"]):
            return found
        raise Broken(f"{name} is not installed")

    async def search(self, work: Callable[[Deadline], T]) -> T:
        return await within(min(SEARCH_SECONDS, self.command_seconds), work)

    @cached_property
    def command_environment(self) -> dict[str, str]:
        enclosure = self.enclosure
        return {
            **enclosure.inherited,
            **enclosure.network,
            **dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self.scratch_folder())),
            **({"QUORUM_HIDDEN_DIR": str(self.hidden)} if self.hidden else {}),
            "HOME": str(enclosure.home),
            "XDG_CACHE_HOME": f"{enclosure.home}/.cache",
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CEILING_DIRECTORIES": str(enclosure.run_dir),
            "QUORUM_CODING_AGENT": self.spec.arm.agent.name,
            "QUORUM_RUN_DIR": str(enclosure.run_dir),
        }

    @property
    def script_variables(self) -> dict[str, str]:
        """What setup.sh and checks.sh know, and the commands of command-succeeds do not."""
        plugin = self.spec.arm.plugin
        return {
            **({"SUPERPOWERS_ROOT": str(plugin.path)} if plugin else {}),
            "QUORUM_CODING_AGENT": self.spec.arm.agent.name,
            "QUORUM_SCENARIO_DIR": str(self.spec.scenario.path),
            "QUORUM_REPO_ROOT": str(self.spec.conditions.lab.root),
            "QUORUM_WORKDIR": str(self.enclosure.workdir),
        }

    def scratch_folder(self) -> Path:
        """A new folder that confined processes can use until the phase ends."""
        self.enclosure.home.chmod(0o700)
        self._scratch.append(Path(tempfile.mkdtemp(prefix=".checks-", dir=self.enclosure.home)))
        return self._scratch[-1]

    async def close(self) -> None:
        for folder in self._scratch:
            try:
                folder.rmdir()
            except OSError:
                with suppress(RecursionError):
                    await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

    def _is_shared(self, path: Path) -> bool:
        plugin = self.spec.arm.plugin
        labs = (self.spec.scenario.path, self.spec.conditions.lab.root, *([plugin.path] if plugin else []))
        return self.enclosure.shows(path) or any(map(path.is_relative_to, labs))


@lru_cache(maxsize=256)
def find_program(name: str, search_path: str) -> str | None:
    return shutil.which(name, path=search_path)
