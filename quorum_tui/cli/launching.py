"""What the commands that start work do once their options are read. Each returns the exit status."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from quorum_engine.campaign.create import opening
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.campaign.serve import Ending
from quorum_engine.campaign.state import BatchState
from quorum_engine.contracts.control import Command
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.settings import LOCAL, RAY
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab
from quorum_engine.lab.suite import load_suite, with_flags
from quorum_engine.operations import evidence
from quorum_engine.operations.demo import draft_demo, surprises
from quorum_engine.operations.gate import with_limits
from quorum_engine.operations.launch import EVERYTHING, Launch, prepare_launch
from quorum_engine.operations.operate import carry_out, hand_over
from quorum_engine.store.targets import results_root, runs_root
from quorum_tui import figures
from quorum_tui.cli import batch_view, junit_file, output, plan_view, run_view
from quorum_tui.cli.attaching import cockpit, has_terminal, need_terminal
from quorum_tui.cli.deciding import Decided, decide
from quorum_tui.cli.gate_options import Limits
from quorum_tui.cli.progress import Progress, show_installing
from quorum_tui.cli.run_options import Choices, Setting, Watching, from_here

if TYPE_CHECKING:
    from quorum_engine.operations.away import Away

INTERRUPTED = 130


def run_all(
    suite_name: str | None,
    selection: Mapping[str, object],
    choices: Choices,
    limits: Limits,
    watching: Watching,
    setting: Setting,
) -> int:
    lab = _lab(setting)
    suite = load_suite(lab.root, suite_name) if suite_name else Suite()
    launch = _prepared(lab, _chosen(suite, selection, choices, limits), setting, watching)
    if setting.dry_run:
        return plan_view.show(launch.draft, as_json=watching.as_json)
    plan_view.warn(launch.draft)
    batch_dir = _created(launch)
    if setting.on:
        return _send_away(batch_dir, setting.on, lab, watching)
    return conduct(batch_dir, EVERYTHING, watching)


def run_one(
    scenario: str,
    selection: Mapping[str, object],
    choices: Choices,
    limits: Limits,
    watching: Watching,
    setting: Setting,
) -> int:
    launch = _prepared(_lab(setting), _chosen(Suite(), selection, choices, limits), setting, watching, scenario)
    draft = launch.draft
    if setting.dry_run:
        return plan_view.show(draft, as_json=watching.as_json)
    if not draft.cells:
        output.complain(f"{draft.excluded[0].arm} is unavailable: {draft.excluded[0].detail}")
        if watching.junit:
            junit_file.write(watching.junit, BatchState(opening(draft, scenario, {})))
        return 2
    batch_dir = _created(launch)
    if setting.on:
        return _send_away(batch_dir, setting.on, draft.lab, watching)
    if watching.detach or watching.tui or len(draft.cells) * draft.suite.repeat > 1:
        return conduct(batch_dir, EVERYTHING, watching)
    progress = Progress(watching.heartbeat_seconds, stderr=True, quiet=True)
    ending = _in_foreground(batch_dir, EVERYTHING, progress, watching.junit)
    for run in list(ending.state.runs.values())[-1:] if not ending.fault else ():
        with suppress(OSError):
            if not watching.as_json:
                print(f"run-id: {run.id}", flush=True)
            run_view.show(runs_root(batch_dir) / run.id, as_json=watching.as_json)
    decided = decide(batch_dir, ending.state, watching.evidence_dir)
    with suppress(OSError):
        decided.show(output.console(stderr=watching.as_json))
    return _status(ending, decided)


def demo(out_root: Path, *, headless: bool, as_json: bool) -> int:
    watched = not (headless or as_json) and has_terminal()
    batch_dir = asyncio.run(Launch(asyncio.run(draft_demo(out_root, paced=watched))).create())
    if watched:
        return conduct(batch_dir, EVERYTHING, Watching(tui=True))
    ending, decided = _reported(batch_dir, EVERYTHING, Watching(as_json=as_json))
    unexpected = surprises(ending.state)
    for slot in unexpected:
        output.complain(f"{slot.ticket.scenario} × {slot.ticket.arm} should not have ended {slot.status}")
    if not (unexpected or as_json):
        print("As it should be: oracle passed every scenario, and wrong and noop failed every one.")
    return (_status(ending, decided) or 1) if unexpected else 0


def conduct(batch_dir: Path, commands: Sequence[Command], watching: Watching) -> int:
    _prepare_evidence(watching)
    if not (watching.detach or watching.tui):
        return _status(*_reported(batch_dir, commands, watching))
    if watching.tui:
        need_terminal()
    tickets = asyncio.run(hand_over(batch_dir, commands))
    if watching.tui:
        cockpit(batch_dir)
    elif watching.as_json:
        output.print_json({"id": batch_dir.name, "path": str(batch_dir), "queued": len(tickets)})
    else:
        address = LocalClient(batch_dir).address
        output.console().print(f"Queued {figures.count(len(tickets), 'run')}. Watch with `quorum attach {address}`.")
        output.console().print(f"artifacts: {batch_dir}", soft_wrap=True)
    return 0


def _lab(setting: Setting) -> Lab:
    return Lab(
        setting.lab,
        scenarios_root=setting.scenarios_root,
        coding_agents_dir=setting.coding_agents_dir,
        credentials_file=setting.credentials_file,
    )


def _chosen(suite: Suite, selection: Mapping[str, object], choices: Choices, limits: Limits) -> Suite:
    plugins = [from_here(plugin) for plugin in choices.plugins] if choices.plugins else None
    gates = with_limits(suite.gates, limits.flags)
    return with_flags(suite, {**asdict(choices), **selection, "plugins": plugins, "gates": gates})


def _prepare_evidence(watching: Watching) -> None:
    if watching.junit:
        junit_file.refuse_mistakes(watching.junit, in_background=watching.detach or watching.tui)
    if watching.evidence_dir and (watching.detach or watching.tui):
        raise ConfigError("--evidence-dir needs a run in the foreground; afterwards, `quorum gate` takes it too")
    if watching.evidence_dir:
        evidence.prepare(watching.evidence_dir)


def _prepared(lab: Lab, suite: Suite, setting: Setting, watching: Watching, scenario: str | None = None) -> Launch:
    if watching.tui and not setting.dry_run:
        need_terminal()
    if not setting.dry_run:
        _prepare_evidence(watching)
    only = lab.scenario(scenario) if scenario is not None else None
    out_root = results_root(lab.root, setting.out_root)
    if setting.on is not None:
        if suite.hosts or setting.on in (LOCAL, RAY):
            raise ConfigError("--on takes one SSH host, which then has the engine and every run; it excludes --host")
        suite = suite.model_copy(update={"hosts": (setting.on,)})
    return asyncio.run(
        prepare_launch(lab, suite, out_root, sandbox=setting.sandbox, only=only, on_host=show_installing)
    )


def _send_away(batch_dir: Path, host: str, lab: Lab, watching: Watching) -> int:
    from quorum_engine.operations.away import send_away

    return conduct_away(asyncio.run(send_away(batch_dir, host, lab)), EVERYTHING, watching)


def conduct_away(away: "Away", commands: Sequence[Command], watching: Watching) -> int:
    """In the foreground, it follows the batch and then brings the results home."""
    from quorum_tui.cli import away_view

    _prepare_evidence(watching)
    if watching.detach or watching.tui:
        return away_view.leave(away, commands, watching)
    if (batch_dir := away_view.follow(away, commands, watching)) is None:
        return INTERRUPTED
    ending = Ending(load_state(batch_dir))
    if watching.junit:
        junit_file.around(lambda: ending, watching.junit, batch_dir)
    return _status(ending, _concluded(batch_dir, ending, watching))


def _created(launch: Launch) -> Path:
    with output.working("Copying scenarios and plugins"):
        return asyncio.run(launch.create())


def _reported(batch_dir: Path, commands: Sequence[Command], watching: Watching) -> tuple[Ending, Decided]:
    progress = Progress(watching.heartbeat_seconds, stderr=watching.as_json)
    ending = _in_foreground(batch_dir, commands, progress, watching.junit)
    return ending, _concluded(batch_dir, ending, watching)


def _concluded(batch_dir: Path, ending: Ending, watching: Watching) -> Decided:
    decided = decide(batch_dir, ending.state, watching.evidence_dir)
    with suppress(OSError):  # the terminal may be gone
        if watching.as_json:
            output.print_json(batch_view.as_json(ending.state) | decided.document())
        else:
            batch_view.conclude(output.console(), ending.state, batch_dir)
            decided.show(output.console())
    return decided


def _in_foreground(batch_dir: Path, commands: Sequence[Command], progress: Progress, junit: Path | None) -> Ending:
    async def work() -> Ending:
        async with progress:
            return await carry_out(batch_dir, commands, progress.on_event)

    return junit_file.around(lambda: asyncio.run(work()), junit, batch_dir) if junit else asyncio.run(work())


def _status(ending: Ending, decided: Decided) -> int:
    if ending.fault:
        output.complain(ending.fault)
    return INTERRUPTED if ending.signals > 1 else decided.status or (2 if ending.fault else 0)
