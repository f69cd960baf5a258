"""The actions that change a batch or act on one run, for every page that shows runs."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from quorum_engine.campaign.actions import affected
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.campaign.state import CellKey, Run
from quorum_engine.contracts.control import (
    LONGEST_NOTE,
    MAX_JOBS,
    Adjust,
    Command,
    Note,
    Reply,
    Rerun,
    Selecting,
    Start,
    Stop,
)
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.journal import Ticket
from quorum_engine.store.targets import runs_root
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.screens.page import BatchPage
from quorum_tui.viewing.wording import run_name

_ACTIONS: dict[str, type[Start | Stop | Rerun]] = {"start": Start, "stop": Stop, "rerun": Rerun}
_NOTHING = {
    "start": "Nothing to start here: r runs a finished cell again.",
    "stop": "Nothing to stop here: no run is going on or waiting.",
    "rerun": "Nothing to rerun here: no run has finished.",
}
_DONE = {"start": "Queued", "stop": "Stopping", "rerun": "Queued"}
_OVERTAKES = "The pause does not hold these back."
_HELD = "They wait until P ends the pause."
_ONE_MORE = "A cell's indeterminate runs are tried again; else it gets one more."

STEERING_KEYS = [
    key("s", "steer('start')", "start", "Start what has not run, ahead of the queue", bar=True, steers=True),
    key("x", "steer('stop')", "stop", "Stop what is running or waiting", bar=True, steers=True),
    key("r", "steer('rerun')", "rerun", "Run again; no earlier run is replaced", bar=True, steers=True),
    key("S", "steer('start', True)", "resume", "Resume the batch: start all that is left", steers=True),
    key("X", "steer('stop', True)", "stop all", "Stop the whole batch", steers=True),
    key("P", "pause", "pause", "Pause the queue, or let it go on", steers=True),
    key("J", "jobs", "jobs", "Change how many runs go on at a time", steers=True),
    key("B", "budget", "budget", "Change the budget", steers=True),
    key("m", "note", "note", "Attach a note to the run", steers=True),
    key("y", "copy_id", "copy id", "Copy the run's id to the clipboard"),
    key("Y", "copy_command", "copy command", "Copy a command that reproduces the run"),
    key("R", "regrade", "regrade", "Grade the run again, with the lab's current checks", steers=True),
    key("!", "shell", "shell", "Open a shell in a sandboxed copy of the workdir"),
    key("d", "compare", "compare", "Put the run beside a pass of the same scenario"),
]


class SteeringPage(BatchPage):
    """A new action is an entry in STEERING_KEYS and an `action_` method here."""

    @property
    def current_run(self) -> Run | None:
        raise NotImplementedError

    def selection(self) -> Selecting:
        """What start, stop and rerun apply to."""
        return Selecting(tickets=(self.current_run.ticket,) if self.current_run else ())

    def hidden(self, cells: set[CellKey]) -> int:
        """How many of them were chosen, but do not show."""
        return 0

    def steering(self, command: Command) -> None:
        """Called just before a command is sent."""

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return self.live.ready

    def needed_run(self) -> Run | None:
        if self.current_run is None:
            self.notify("There is no run here yet.")
        return self.current_run

    def may_steer(self) -> bool:
        if self.read_only:
            self.notify(f"Read-only: {self.read_only}.", severity="warning")
        return not self.read_only

    def send(self, command: Command, done: Callable[[Reply], str]) -> None:
        """A command goes on even if its page closes meanwhile."""

        async def sending() -> None:
            reply = await self.live.client.send(command)
            app.notify(done(reply) if reply.ok else reply.message, severity="information" if reply.ok else "error")

        app = self.app
        self.steering(command)
        app.run_worker(sending(), group="commands")

    def action_steer(self, verb: str, everything: bool = False) -> None:
        if not self.may_steer():
            return
        state, chosen = self.live.state, Selecting(everything=True) if everything else self.selection()
        command = _ACTIONS[verb](cells=chosen.cells, tickets=chosen.tickets, everything=everything)
        tickets = affected(state, command)
        if verb == "start" and everything and state.engine != "up":
            tickets += [*state.queue, *(run.ticket for run in state.running.values())]
        pause = [_HELD if everything else _OVERTAKES] * (verb != "stop" and state.paused and state.engine == "up")

        def done(reply: Reply) -> str:
            return " ".join([f"{_DONE[verb]} {figures.count(len(reply.tickets), 'run')}.", *pause])

        send = partial(self.send, command, done)
        if not tickets:
            self.notify("The engine died: S resumes the batch." if state.engine == "lost" else _NOTHING[verb])
        elif len(tickets) == 1 and not (verb == "stop" or everything or self._paid(tickets)):
            send()
        else:
            remarks = [_ONE_MORE] * (verb == "rerun" and bool(chosen.cells) and state.opened.repeat > 1)
            self._confirm(verb, tickets, remarks + pause, send)

    def action_pause(self) -> None:
        if self.may_steer():
            paused = not self.live.state.paused
            self.send(
                Adjust(paused=paused), lambda _: "Paused: running runs go on." if paused else "The queue goes on."
            )

    def action_jobs(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        if self.may_steer():
            hint = f"runs at a time, from {self.live.state.jobs}"
            self.app.push_screen(Prompt("jobs", hint=hint), self._set_jobs)

    def action_budget(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        if self.may_steer():
            self.app.push_screen(Prompt("budget $", hint="dollars for the whole batch"), self._set_budget)

    def action_note(self) -> None:
        from quorum_tui.screens.dialogs import Prompt

        if self.may_steer() and (run := self.needed_run()):
            self.app.push_screen(Prompt("note", hint=run_name(self.live.state, run)), partial(self._note, run))

    def action_copy_id(self) -> None:
        if run := self.needed_run():
            self.copy(run.id)

    def action_copy_command(self) -> None:
        from quorum_tui.viewing.aside import aside

        def command(ticket: Ticket) -> str:
            from quorum_engine.operations.reproduce import reproducing

            return reproducing(self._batch_dir, live.client.address, ticket.scenario, live.state.arms[ticket.arm])

        async def copying(ticket: Ticket) -> None:
            try:
                self.copy(await aside(partial(command, ticket)))
            except ConfigError as error:
                self.notify(str(error), severity="error")

        live = self.live
        if run := self.needed_run():
            self.run_worker(copying(run.ticket))

    def action_regrade(self) -> None:
        from quorum_tui.screens import errands
        from quorum_tui.screens.dialogs import Confirm

        if self.may_steer() and (run := self.needed_run()) and (run_dir := self._finished_here(run, "regrade")):
            paid = self._paid([run.ticket])
            effect = "Real money, if the run has a judge: it is asked again." if paid else "Nothing is spent."
            details = [
                run_name(self.live.state, run),
                "No agent runs. The new verdict counts; the first stays on record.",
                effect,
            ]
            regrade = partial(errands.regrade, self.app, run_dir)
            self.app.push_screen(
                Confirm("Regrade this run?", details, "regrade"), lambda yes: regrade() if yes else None
            )

    def action_shell(self) -> None:
        from quorum_tui.screens import errands

        if (run := self.needed_run()) and (run_dir := self._finished_here(run, "shell")):
            errands.shell(self.app, run_dir)

    @property
    def _batch_dir(self) -> Path | None:
        return self.live.client.batch_dir if isinstance(self.live.client, LocalClient) else None

    def _finished_here(self, run: Run, command: str) -> Path | None:
        if not run.outcome:
            self.notify("This run has not finished yet.", severity="warning")
        elif not self._batch_dir:
            advice = f"`quorum pull {self.live.client.address}` fetches them, for `quorum {command}`"
            self.notify(f"The run's files are on another host: {advice}.", severity="warning", timeout=10)
        elif (run_dir := runs_root(self._batch_dir) / run.id).is_dir():
            return run_dir
        else:
            self.notify("This run has left no files.", severity="warning")
        return None

    def action_compare(self) -> None:
        from quorum_tui.screens.compare import CompareScreen

        if run := self.needed_run():
            if peer := self.live.state.passing_peer(run):
                self.app.push_screen(CompareScreen(self.live, run, peer))
            else:
                self.notify(f"No other run of {run.ticket.scenario} has passed.")

    def _paid(self, tickets: list[Ticket]) -> int:
        return sum(self.live.state.arms[ticket.arm].mode == "live" for ticket in tickets)

    def _confirm(self, verb: str, tickets: list[Ticket], remarks: list[str], send: Callable[[], None]) -> None:
        from quorum_tui.screens.dialogs import Confirm

        cells = {ticket[:2] for ticket in tickets}
        where = f"Of {tickets[0].scenario} × {tickets[0].arm}." if len(cells) == 1 else f"Across {len(cells):,} cells."
        if len(tickets) == 1 and self.live.state.opened.repeat > 1:
            where = f"{where[:-1]} #{tickets[0].slot + 1}."
        if hidden := self.hidden(cells):
            remarks = [f"The filter hides {figures.count(hidden, 'marked cell')}.", *remarks]
        if verb == "stop":
            running = sum(self.live.state.slot(ticket).status == "running" for ticket in tickets)
            parts = ((running, "running, to end indeterminate"), (len(tickets) - running, "waiting"))
            effect = "; ".join(f"{number:,} {what}" for number, what in parts if number) + "."
        elif paid := self._paid(tickets):
            effect = f"Real money: {figures.count(paid, 'run')} on a live model."
        else:
            effect = "Nothing is spent."
        question = f"{verb.capitalize()} {figures.count(len(tickets), 'run')}?"
        self.app.push_screen(Confirm(question, [where, effect, *remarks], verb), lambda yes: send() if yes else None)

    def _set_jobs(self, text: str | None) -> None:
        if text:
            try:
                jobs = int(text)
                self.send(Adjust(jobs=jobs), lambda _: f"{figures.count(jobs, 'job')} at a time.")
            except ValueError:
                self.notify(f"Jobs are a whole number from 1 to {MAX_JOBS:,}, not “{text}”.", severity="error")

    def _set_budget(self, text: str | None) -> None:
        if text:
            try:
                command = Adjust(budget_usd=float(text.strip().removeprefix("$")))
            except ValueError:
                self.notify(f"A budget is a number of dollars above zero, not “{text}”.", severity="error")
            else:
                self.send(command, lambda _: f"The budget is {figures.dollars(command.budget_usd)}.")

    def _note(self, run: Run, text: str | None) -> None:
        if text and text.strip():
            self.send(Note(run_id=run.id, text=text.strip()[:LONGEST_NOTE]), lambda _: "Noted.")
