"""The cockpit: a Textual app whose screens present what a BatchClient tells them."""

import asyncio
import gc
import signal
from typing import Any

import textual.screen
from textual import events
from textual.app import App
from textual.driver import Driver
from textual.notifications import SeverityLevel
from textual.reactive import Reactive
from textual.screen import Screen
from textual.theme import Theme

from quorum_engine.campaign.client import BatchClient
from quorum_tui.keys import key
from quorum_tui.safe_text import safe_line
from quorum_tui.screens.batch import BatchScreen
from quorum_tui.screens.page import Page, Typing
from quorum_tui.terminal import GuardedDriver, Outlet
from quorum_tui.theme import DARK, LIGHT, PALETTES, first_theme
from quorum_tui.viewing.live import LiveBatch

# Panels sample their own redraws. At Textual's 60 frames a second, a key would wait up to two frames to be painted.
textual.screen.UPDATE_PERIOD = 1 / 500  # type: ignore[misc]


class Cockpit(App[Exception], inherit_bindings=False):
    """Starts on `home`. Its result is the error that ended it, if one did."""

    TITLE = "quorum"
    KEYS_TITLE = "Everywhere"
    ALLOW_SELECT = ENABLE_COMMAND_PALETTE = False
    NOTIFICATION_TIMEOUT = 4
    CSS = """
    Toast { width: auto; max-width: 70%; padding: 0 2; background: $surface; }
    ToastRack { margin-bottom: 2; }
    """
    BINDINGS = [
        key("?", "help", "help", "List the keys that work here", bar=True),
        key("ctrl+p :", "commands", "commands", "Find an action by name"),
        key("t", "switch_theme", "theme", "Switch between the dark and the light theme"),
        key("q ctrl+c", "quit", "detach", "Leave the cockpit; runs go on", bar=True),
    ]

    theme = Reactive[str](first_theme, init=False)
    """One that is set later has the styles parsed and the screen drawn twice."""

    def __init__(self, home: Page) -> None:
        super().__init__()
        self._home = home
        self.animation_level = "none"

    @property
    def available_themes(self) -> dict[str, Theme]:
        return {name: palette.theme for name, palette in PALETTES.items()}

    def get_driver_class(self) -> type[Driver]:
        return GuardedDriver

    def get_default_screen(self) -> Screen[Any]:
        return self._home

    async def on_load(self) -> None:
        await self._home.prepare()

    def on_mount(self) -> None:
        if not self.is_headless:
            for number in (signal.SIGHUP, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, self.exit)

    async def on_event(self, event: events.Event) -> None:
        """Finishes each key before the next, so that keys typed ahead reach the screen that earlier ones open."""
        if not isinstance(event, events.Key) or event.is_forwarded:
            await super().on_event(event)
            return
        await self.screen._mounted_event.wait()
        if await self._check_bindings(event.key, priority=True) or await self._check_bindings(event.key):
            return
        if isinstance(self.screen, Typing) and event.is_printable and event.character:
            self.screen.type(event.character)

    def notify(
        self,
        message: str,
        *,
        title: str = "",
        severity: SeverityLevel = "information",
        timeout: float | None = None,
        markup: bool = False,
    ) -> None:
        self.clear_notifications()
        super().notify(
            safe_line(message, 400), title=safe_line(title), severity=severity, timeout=timeout, markup=False
        )

    def action_commands(self) -> None:
        from quorum_tui.screens.commands import CommandsScreen

        if isinstance(self.screen, Page):
            self.push_screen(CommandsScreen(self.screen.key_groups()))

    def action_help(self) -> None:
        from quorum_tui.screens.help import HelpScreen

        if isinstance(self.screen, Page):
            self.push_screen(HelpScreen(self.screen.key_groups()))

    def action_switch_theme(self) -> None:
        self.theme = LIGHT.name if self.theme == DARK.name else DARK.name


def run_cockpit(client: BatchClient, *, read_only: bool = False) -> None:
    """Shows the batch until the operator leaves, and closes the client."""
    run_on(BatchScreen(LiveBatch(client, read_only=read_only)))


def run_on(home: Page) -> None:
    app = Cockpit(home)
    gc.freeze()  # what was imported is never garbage, and scanning it again would delay keys
    gc.enable()
    error = app.run()
    outlet = Outlet(1)
    outlet.write(home.farewell())
    outlet.flush()
    if error:
        raise error
    if app.return_code:
        raise SystemExit(app.return_code)
