"""Verbs that run or look for programs."""

import os
import re
import shutil

from quorum_engine.checks import syntax
from quorum_engine.checks.site import Site
from quorum_engine.checks.verb import Broken, Outcome, Spoiled, Verb
from quorum_engine.sandbox.spawn import Completed

_DETAIL = 500
_SIGNALLED = range(129, 193)
_NOT_RUNNABLE = (126, 127)
# A sandbox that cannot start, and a command that cannot be parsed, exit like a command that fails.
_STARTED = b"\x01"
_PORT_TAKEN = re.compile(rb"EADDRINUSE|[Aa]ddress (already )?in use")
_ANNOUNCE = r"printf '\1'; "


async def command_succeeds(site: Site, command: str) -> Outcome:
    result = await _run(site, command)
    if _lost_a_port(result) and not site.enclosure.sandbox.has_yard:
        raise Broken(f"a port that it needs is in use, perhaps by another run{_excerpt(result.stderr)}")
    if _lost_a_port(result):  # with a loopback of its own, only the command itself can be in its way
        result = await _run(site, command, own_network=True)
    printed = result.stdout.removeprefix(_STARTED) + result.stderr
    site.output(b"$ %s\n%s" % (os.fsencode(command), printed))
    said = _excerpt(printed)
    site.vouch_for(result)
    if result.timed_out:
        site.hung = True
        raise site.blame(f"did not end in {site.command_seconds:g} s{said}")
    if not result.stdout.startswith(_STARTED):
        folder = site.enclosure.locate(site.cwd)
        usable = folder and folder.is_dir() and folder.stat().st_mode & 0o100
        raise Broken(f"could not be started{said}") if usable else site.blame(f"{site.cwd} cannot be entered")
    if result.status in _SIGNALLED:
        raise site.blame(f"killed by signal {result.status - 128}{said}")
    if problem := _authors_mistake(site, command, result):
        raise Broken(problem)
    return Outcome(result.ok, f"exit {result.status}{said}", invertible=result.status not in _NOT_RUNNABLE)


async def requires_tool(site: Site, *names: str) -> Outcome:
    missing = [name for name in names if not _is_installed(site, name)]
    return Outcome(not missing, f"not on PATH: {', '.join(missing)}" if missing else "all of them are on PATH")


def _lost_a_port(result: Completed) -> bool:
    return not result.ok and _PORT_TAKEN.search(result.stdout + result.stderr) is not None


async def _run(site: Site, command: str, *, own_network: bool = False) -> Completed:
    if site.out_of_time:
        raise Spoiled("not run: earlier commands hung and used up the time")
    site.git_answers.clear()
    return await site.enclosure.run(
        [site.program("bash"), "--norc", "-c", _ANNOUNCE + command, "bash"],
        cwd=site.path("."),
        env=site.command_environment,
        timeout=site.command_seconds,
        readable=site.readable,
        own_network=own_network,
    )


def _authors_mistake(site: Site, command: str, result: Completed) -> str | None:
    """Bad syntax, or a program that the command itself names and the toolchain lacks."""
    complaints = re.findall(rb"(?m)^bash: (?:[^:\n]*\d: )?([^\s/:]+): ", result.stderr)
    if not complaints:
        return None
    outline = syntax.outline(command)
    if not result.ok and b"-c" in complaints and not outline.parsed:
        return f"is not valid bash{_excerpt(result.stderr)}"
    if outline.finds_own_programs or (result.ok and "||" in command):
        return None
    for name in {call.words[0] for call in outline.calls}.intersection(map(os.fsdecode, complaints)):
        if name not in syntax.BUILTINS and name not in outline.functions and not _is_installed(site, name):
            return f"{name} is not installed"
    return None


def _is_installed(site: Site, name: str) -> bool:
    if "/" not in name:
        return shutil.which(name, path=site.enclosure.inherited["PATH"]) is not None
    located = site.enclosure.locate(site.path(name))
    return located is not None and shutil.which(located) is not None


def _excerpt(printed: bytes) -> str:
    """The end of the output, where a test runner sums up."""
    text = printed[-4 * _DETAIL :].decode(errors="replace").strip()
    return f": {'…' if len(text) > _DETAIL else ''}{text[-_DETAIL:]}" if text else ""


VERBS = (
    Verb("command-succeeds COMMAND", command_succeeds),
    Verb("requires-tool PROGRAM...", requires_tool),
)
