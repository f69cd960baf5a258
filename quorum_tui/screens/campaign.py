"""A new campaign: the choices, what they come to, and the start."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from textual.geometry import Region
from textual.strip import Strip

from quorum_engine.contracts.errors import ConfigError
from quorum_tui import figures
from quorum_tui.keys import key
from quorum_tui.screens.dialogs import Confirm, Prompt
from quorum_tui.screens.page import Page
from quorum_tui.screens.picker import Picker
from quorum_tui.viewing.aside import aside
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.order import FIELDS, HINTS, Field, Order, parsed
from quorum_tui.viewing.spans import Spans, fit
from quorum_tui.widgets.listing import Listing, Sheet
from quorum_tui.widgets.panel import FRAME, Panel

if TYPE_CHECKING:
    from quorum_tui.viewing.proposal import Proposal

_CHOICE_WIDTH, _ROOM_FOR_MEANINGS = 56, 104


class CampaignScreen(Page):
    KEYS_TITLE = "New campaign"
    BINDINGS = [
        key("enter space", "choose", "change", "Change the choice", bar=True),
        key("s", "start", "start", "Check the plan again, ask, and start it", bar=True),
        key("x backspace", "reset", "reset", "Put the choice back to its default", bar=True),
        key("escape", "back", "back", "Go back to the batches", bar=True),
        key("tab", "switch", "plan", "Move between the choices and the plan", bar=True),
        key("Y", "copy_command", "copy command", "Copy the command that starts this campaign", bar=True),
    ]

    def __init__(self, lab: Path, started: Callable[[Path], None]) -> None:
        super().__init__()
        self.order = Order(lab, {})
        self.proposal: Proposal | None = None
        self.problem = ""
        self.doing = ""
        self.form, self.plan = _Form(self), _Plan(self)
        self._started = started
        self._due = asyncio.Event()
        self._start_asked = self._starting = False

    def panels(self) -> list[Panel]:
        return [self.form, self.plan]

    def share_out(self, area: Region) -> None:
        form, plan = area.split_horizontal(len(FIELDS) + FRAME.height)
        self.form.place(form)
        self.plan.place(plan)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not self._starting

    def on_mount(self) -> None:
        self._revise(self.order)
        self.run_worker(self._keep_planning())

    def _revise(self, order: Order, *, then_start: bool = False) -> None:
        self.order, self._start_asked = order, then_start
        self._due.set()
        self._show("checking…")

    def _show(self, doing: str) -> None:
        self.doing = doing
        self.form.redraw()
        self.plan.redraw()

    async def _keep_planning(self) -> None:
        """One draft at a time, and only that of the newest order counts."""
        while await self._due.wait():
            self._due.clear()
            try:
                proposal, problem = await aside(partial(_propose, self.order)), ""
            except (ConfigError, OSError) as error:
                proposal, problem = None, str(error)
            if not self._due.is_set():
                self.proposal, self.problem = proposal, problem
                self._show("")
                if self._start_asked and self.is_active:
                    self._confirm(proposal)

    def action_choose(self) -> None:
        field = FIELDS[self.form.cursor]
        if field.kind == "switch":
            self._revise(self.order.choosing(field, field.name not in self.order.values))
        elif field.kind in HINTS:
            prompt = Prompt(field.label, self.order.shown(field), HINTS[field.kind])
            self.app.push_screen(prompt, partial(self._typed, field))
        else:
            held = self.order.values.get(field.name, ())
            picker = Picker(field.label, [held] if isinstance(held, str) else held, many=field.kind == "many")
            self.app.push_screen(picker, partial(self._picked, field))
            self.run_worker(self._fill(picker, field))

    async def _fill(self, picker: Picker, field: Field) -> None:
        try:
            picker.offer(await aside(partial(_menu, self.order, field)))
        except (ConfigError, OSError) as error:
            picker.offer({}, str(error))

    def _picked(self, field: Field, names: tuple[str, ...] | None) -> None:
        if names is not None:
            self._revise(self.order.choosing(field, names[0] if field.kind == "one" else names))

    def _typed(self, field: Field, text: str | None) -> None:
        try:
            if text is not None:
                self._revise(self.order.choosing(field, parsed(field, text)))
        except ValueError:
            self.notify(f"{field.label}: give {HINTS[field.kind]}, above zero, not “{text}”.", severity="error")

    def action_switch(self) -> None:
        self.set_focus(self.plan if self.focused is self.form else self.form, scroll_visible=False)

    def action_reset(self) -> None:
        self._revise(self.order.choosing(FIELDS[self.form.cursor], None))

    def action_copy_command(self) -> None:
        self.copy(self.order.command)

    def action_start(self) -> None:
        self._revise(self.order, then_start=True)

    def _confirm(self, proposal: "Proposal | None") -> None:
        if proposal and proposal.runs:
            question = Confirm(f"Start {figures.count(proposal.runs, 'run')}?", proposal.terms, "start")
            self.app.push_screen(question, lambda yes: self._start(proposal) if yes else None)
        else:
            self.notify("It cannot start: the plan says why.", severity="warning")

    def _start(self, proposal: "Proposal") -> None:
        async def starting() -> None:
            try:
                batch_dir = await asyncio.to_thread(asyncio.run, proposal.launch.start_detached())
            except (ConfigError, OSError) as error:
                self.proposal, self.problem, self._starting = None, str(error), False
                self._show("")
                return
            self.close()
            self._started(batch_dir)

        self._starting = True
        self._show("starting…")
        self.app.run_worker(starting())


def _propose(order: Order) -> "Proposal":
    from quorum_tui.viewing.proposal import propose

    return propose(order)


def _menu(order: Order, field: Field) -> dict[str, str]:
    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations.menu import menu

    return menu(Lab(order.lab), field.name, rehearse="rehearse" in order.values)


class _Form(Listing):
    length = len(FIELDS)

    def __init__(self, campaign: CampaignScreen) -> None:
        super().__init__()
        self._campaign = campaign

    def entry(self, index: int) -> Spans:
        field, order = FIELDS[index], self._campaign.order
        chosen = "$" * (field.kind == "dollars") + order.shown(field) if field.name in order.values else ""
        default = "the suite's" if "suite" in order.values else field.default
        choice = [(f"{field.label:<13}", ""), (chosen, "accent bold") if chosen else (default, "dim")]
        if self.inner.width < _ROOM_FOR_MEANINGS:
            return choice
        return [*fit(choice, _CHOICE_WIDTH), (f"  {field.meaning}", "dim italic")]

    def draw(self) -> list[Strip]:
        title = [("New campaign", "bold")], [(self._campaign.order.lab.resolve().name, "dim")]
        return self.listed(title, [(FIELDS[self.cursor].meaning, "dim")] * (self.inner.width < _ROOM_FOR_MEANINGS))


class _Plan(Sheet):
    def __init__(self, campaign: CampaignScreen) -> None:
        super().__init__()
        self._campaign = campaign

    def title(self) -> tuple[Spans, Spans]:
        return [("Plan", "bold")], [(self._campaign.doing, "running")] if self._campaign.doing else []

    def lines(self, width: int) -> list[Line]:
        campaign = self._campaign
        command = Line([(campaign.order.command, "tool")], [("$ ", "dim")])
        if campaign.proposal:
            return [command, *campaign.proposal.lines]
        return [command, Line([(campaign.problem, "fail")], [("✗ " * bool(campaign.problem), "fail")])]
