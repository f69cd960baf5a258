"""Runs setup.sh. It is the lab's own code and the agent has not started, so nothing here is confined."""

import asyncio
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from quorum_engine.checks.bridge import BASH_FILES, Garbled, converse
from quorum_engine.checks.catalog import COMMANDS, parse
from quorum_engine.checks.setup_helpers import HELPERS, Workshop, lab_helper
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Misuse
from quorum_engine.contracts.errors import RunError
from quorum_engine.sandbox.spawn import Output, Process

RUN_HELPERS = "setup-helpers"
INJECT = "inject-user-preference"
SETUP_COMMANDS = COMMANDS | {RUN_HELPERS, INJECT}
_DEEPEST = 8


def interpreter(text: str) -> list[str]:
    """The words of a script's #! line, less a leading `env`. A script without one is bash."""
    words = text[2:].partition("\n")[0].split() if text.startswith("#!") else []
    if words and Path(words[0]).name == "env":
        words = words[2:] if words[1:2] == ["-S"] else words[1:]
    return words or ["bash"]


def is_bash(text: str) -> bool:
    return Path(interpreter(text)[0]).name == "bash"


class Setup:
    def __init__(self, site: Site) -> None:
        self._site = site
        self._lab = site.spec.conditions.lab
        self._env = {**site.enclosure.inherited, **site.enclosure.network, **site.script_variables}
        self._env["TMPDIR"] = str(site.enclosure.tmpdir)  # what setup makes there, the agent must find
        self._printed = Output(4000)
        self._depth = 0

    async def run(self, text: str) -> None:
        """Raises RunError."""
        seconds = self._lab.settings.time_limits.setup
        try:
            async with asyncio.timeout(seconds):
                status = await self._run_script(self._site.spec.scenario.path / "setup.sh", text)
            if status == 0:
                return
            problem = f"was killed by signal {status - 128}" if 128 < status <= 192 else f"exited with status {status}"
        except TimeoutError:
            problem = f"did not end in {seconds:g} s"
        except (OSError, Broken, Garbled) as error:
            problem = f"could not run: {error}"
        said = bytes(self._printed).decode(errors="replace").strip()
        raise RunError("setup", "setup-failed", f"setup.sh {problem}" + (f": {said}" if said else ""))

    async def _run_script(self, path: Path, text: str) -> int:
        program, *options = interpreter(text)
        with _saved_as(path, text) as saved:
            return await self._run([program if "/" in program else self._site.program(program), *options, str(saved)])

    async def _run(self, argv: Sequence[str]) -> int:
        """Every bash that it starts has the verbs."""
        enclosure = self._site.enclosure

        def start(bridge: Mapping[str, str], descriptors: list[int]) -> Process:
            env = {**self._env, **bridge, "BASH_ENV": str(BASH_FILES / "verbs.sh")}
            return enclosure.start(
                argv, cwd=enclosure.workdir, env=env, stdout=self._print, stderr=self._print, pass_fds=descriptors
            )

        return await converse(SETUP_COMMANDS, start, self._answer)

    def _print(self, data: bytes) -> None:
        self._printed(data)
        self._site.output(data)

    async def _answer(self, cwd: str, words: list[str]) -> str:
        name, *args = words
        self._site.move_to(cwd)
        try:
            if name == RUN_HELPERS:
                await self._run_helpers(args)
            elif name == INJECT:
                self._inject(" ".join(args))
            elif not (outcome := await parse(words).passes(self._site)).holds:
                return self._refuse(name, outcome.detail, 1)
        except (Broken, OSError) as error:
            return self._refuse(name, error, 127 if name in COMMANDS else 2 if isinstance(error, Misuse) else 1)
        return "0"

    def _refuse(self, name: str, reason: object, status: int) -> str:
        self._print(os.fsencode(f"{name}: {reason}\n"))
        return str(status)

    async def _run_helpers(self, args: list[str]) -> None:
        if args[:1] != ["run"] or not args[1:]:
            raise Misuse(f"write {RUN_HELPERS} run NAME...")
        workshop = Workshop(self._site, self._env)
        for name in args[1:]:
            if path := lab_helper(self._lab, name):
                await self._run_lab_helper(path)
            elif name in HELPERS:
                await HELPERS[name](workshop)
            elif delegate := self._lab.settings.setup_helper_command:
                await workshop.run(*delegate, "run", name, cwd=self._lab.root)
            else:
                raise Broken(f"there is no helper named {name}")

    async def _run_lab_helper(self, path: Path) -> None:
        if self._depth == _DEEPEST:
            raise Broken(f"helpers call each other more than {_DEEPEST} deep")
        content = path.read_bytes()
        self._depth += 1
        try:
            if b"\0" in content:
                status = await self._run([str(path)])
            else:
                status = await self._run_script(
                    path, content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
                )
        finally:
            self._depth -= 1
        if status:
            raise Broken(f"{path.name} exited with status {status}")

    def _inject(self, text: str) -> None:
        agent = self._site.spec.arm.agent
        if not text:
            raise Misuse(f"write {INJECT} TEXT")
        if agent.instructions_file is None:
            raise Broken(f"the agent {agent.name} has no instructions_file")
        path = self._site.enclosure.workdir / agent.instructions_file
        path.parent.mkdir(parents=True, exist_ok=True)
        before = path.read_bytes() if path.exists() else b""
        joint = b"\n" if before and not before.endswith(b"\n") else b""
        path.write_bytes(before + joint + os.fsencode(text) + b"\n")


@contextmanager
def _saved_as(path: Path, text: str) -> Iterator[Path]:
    """A file holding `text`: the original, or else a copy among links to its neighbours, for `dirname "$0"`."""
    content = text.encode(errors="surrogateescape")
    if path.is_file() and path.read_bytes() == content:
        yield path
        return
    with tempfile.TemporaryDirectory(prefix="quorum-setup-") as folder:
        copy = Path(folder, path.name)
        copy.write_bytes(content)
        for neighbour in path.parent.glob("*"):
            if neighbour != path:
                copy.with_name(neighbour.name).symlink_to(neighbour)
        yield copy
