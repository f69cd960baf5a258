"""Hands the session and the judging to the user's own `gauntlet` program."""

import asyncio
import os
import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from quorum_engine.contracts.errors import ConfigError, RunError
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.contracts.verdict import Judgement, Limit
from quorum_engine.drivers.driver import Sitting
from quorum_engine.drivers.launcher import Launcher
from quorum_engine.drivers.minutes import RESULT, RESULTS, USAGE
from quorum_engine.drivers.rehearsal import NOT_JUDGED
from quorum_engine.gateway.documents import count, dig, objects, parse, text
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.gateway.tap import Tap
from quorum_engine.sandbox import environ, layout, spawn
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.spawn import Output, Process
from quorum_engine.store.runs import read_json
from quorum_engine.trace.pricing import price

PROGRAM = "gauntlet"
GRACE_SECONDS = 120
"""At most: for gauntlet to start the agent, and to give its result once the agent's time is up."""
_VERSION_SECONDS = 10
_PASSED = ("HOME", "USER", "SHELL", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ", "TMUX_TMPDIR")


class GauntletDriver:
    version: str | None = None
    judges_afterwards = False

    async def drive(self, sitting: Sitting) -> None:
        sitting.clock.stop()
        self.version = await _version(sitting)
        launcher, output = Launcher(sitting), Output()
        async with sitting.qa.tap(lambda _: Answer(NOT_JUDGED)) as tap:
            try:
                launcher.install()
                status = await _see_through(_start(sitting, tap, output), sitting, launcher)
            finally:
                launcher.remove()
                await asyncio.to_thread(sitting.scrubber.tree, sitting.spec.run_dir / layout.QA)
                if not tap.charges:
                    _charge_own_account(sitting, tap)
        await sitting.capture.poll()
        if error := sitting.provider.trouble(sitting.capture.trace.last_failure):
            raise error
        if tap.fatal and tap.fatal.cause == "budget":
            raise RunError("stopped", "budget", tap.fatal.message)
        judgement, trouble = _last_judgement(sitting), tap.fatal or tap.trouble
        if trouble and not (judgement and judgement.status in ("pass", "fail")):
            raise _failure(f"could not use its model: {trouble.message}")
        if judgement is None or judgement.status == "errored":
            said = judgement.summary if judgement else bytes(output).decode(errors="replace").strip()[-600:]
            raise _failure(f"exited with status {status} and no verdict: {said}".removesuffix(": "))
        if not (launcher.was_used or sitting.capture.trace.is_evidence or judgement.status == "pass"):
            raise _failure("never started the agent")

    async def judge(self, sitting: Sitting, trace_gap: str | None, limit: Limit | None) -> Judgement | None:
        return _last_judgement(sitting)


def _program(sitting: Sitting) -> tuple[str, str]:
    """The program, and the PATH that it is on."""
    path = sitting.adapter.seat.enclosure.inherited["PATH"]
    if (program := shutil.which(PROGRAM, path=path)) is None:
        raise _failure("is not installed")
    return program, path


async def _version(sitting: Sitting) -> str | None:
    program, path = _program(sitting)
    env = {**environ.pick(sitting.operator, _PASSED), "PATH": path}
    with TemporaryDirectory(prefix="quorum-version-", ignore_cleanup_errors=True) as folder:
        result = await spawn.run([program, "--version"], cwd=Path(folder), env=env, timeout=_VERSION_SECONDS)
    return result.text.partition("\n")[0][:200] or None if result.ok else None


def _start(sitting: Sitting, tap: Tap, output: Output) -> Process:
    spec, seat, credential = sitting.spec, sitting.adapter.seat, tap.route.credential
    (program, path), agent = _program(sitting), spec.arm.agent
    argv = [
        *(program, "run", str(spec.scenario.path / "story.md"), "--adapter", "tui"),
        *("--target", agent.binary or agent.name, "--project-dir", str(spec.run_dir), "--state-dir", layout.QA),
        *("--silent", "--model", f"agent={credential.model}", "--max-time", _duration(sitting.limit_seconds)),
        *(("--project-prompt", str(agent.project_prompt)) if agent.project_prompt else ()),
    ]
    kinds = ("CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN")
    kind = next((name for name in kinds if (credential.api_key_env or "").endswith(name)), "ANTHROPIC_API_KEY")
    env = {
        **environ.pick(sitting.operator, _PASSED),
        **environ.pick(seat.enclosure.agent_environment(), environ.NETWORK),
        "PATH": path,
        kind: tap.token,
        "ANTHROPIC_BASE_URL": tap.url,
        "QUORUM_AGENT_CWD": str(seat.cwd),
        "QUORUM_AGENT_HOME": str(seat.home),
    }

    def keep(data: bytes) -> None:
        output(data)
        sitting.on_output(data)

    return seat.enclosure.start(argv, cwd=spec.run_dir, env=env, stdout=keep, stderr=keep, trusted=True)


async def _see_through(process: Process, sitting: Sitting, launcher: Launcher) -> int:
    """The agent's clock runs from its launch. Killing the process also ends the tmux server that it started."""
    grace = min(GRACE_SECONDS, sitting.limit_seconds)
    try:
        async with asyncio.timeout(sitting.limit_seconds + grace):
            while process.running and not launcher.was_used:
                await asyncio.sleep(0.05)
        sitting.clock.start()
        return await process.wait()
    except TimeoutError:
        raise _failure("neither started the agent nor ended") from None
    except asyncio.CancelledError:
        if sitting.clock.seconds >= sitting.limit_seconds:
            launcher.remove()
            with suppress(TimeoutError):
                await asyncio.wait_for(process.wait(), grace)
        raise
    finally:
        sitting.clock.stop()
        await process.kill()


def _duration(seconds: float) -> str:
    milliseconds = round(seconds * 1000)
    unit, size = next(pair for pair in (("m", 60_000), ("s", 1000), ("ms", 1)) if milliseconds % pair[1] == 0)
    return f"{milliseconds // size}{unit}"


def _results(sitting: Sitting) -> list[Path]:
    parent = sitting.spec.run_dir / RESULTS
    return [parent / name for name in sorted(os.listdir(parent))] if parent.is_dir() else []


def _last_judgement(sitting: Sitting) -> Judgement | None:
    for folder in reversed(_results(sitting)):
        with suppress(ConfigError):
            if isinstance(result := read_json(folder / RESULT), dict):
                return _judgement(result, folder.name, scripted=sitting.spec.arm.mode == "rehearsed")
    return None


def _judgement(result: object, run_id: str, *, scripted: bool) -> Judgement:
    status = text(result, "status")
    criteria = [
        {key: text(one, key) for key in ("criterion", "verdict", "evidence")}
        for one in objects(result, "criteria")
        if text(one, "verdict") in ("pass", "fail", "unclear")
    ]
    fields = {
        "status": status if status in ("pass", "fail", "errored") else "investigate",
        "summary": text(result, "summary") or text(result, "error", "message"),
        "reasoning": text(result, "reasoning"),
    }
    return Judgement.model_validate(fields | {"run_id": run_id, "criteria": criteria, "scripted": scripted})


def _charge_own_account(sitting: Sitting, tap: Tap) -> None:
    """For a gauntlet that reached its model by some other way than the gateway."""
    for folder in _results(sitting):
        for record in map(parse, (read_beneath(folder, USAGE) or b"").splitlines()):
            names = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens", "output_tokens")
            if (tokens := Tokens(*(count(dig(record, "usage"), name) for name in names))).total:
                sitting.qa.charge(price(text(record, "model"), tokens, credential=tap.route.credential))


def _failure(message: str) -> RunError:
    return RunError("gauntlet", "qa-failed", f"{PROGRAM} {message}")
