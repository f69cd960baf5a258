"""The command palette: the keys that work on a page, found by what they do."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.geometry import Region
from textual.strip import Strip

from quorum_tui.screens.dialogs import Prompt
from quorum_tui.screens.page import KeyGroups
from quorum_tui.widgets.panel import FRAME, Panel

_WIDTH, _ROWS = 72, 12


class CommandsScreen(Prompt):
    BINDINGS = [Binding("up", "move(-1)", priority=True), Binding("down,tab", "move(1)", priority=True)]

    def __init__(self, groups: KeyGroups) -> None:
        super().__init__("command", hint="what to do", on_change=lambda _: self.action_move(0))
        commands = [(node, each) for node, keys in groups for each in keys if each.action != "commands"]
        self._commands = sorted(commands, key=lambda command: not command[1].show)
        self._menu = _Menu(self)

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield self._menu
        yield from super().compose()

    def matches(self) -> list[tuple[DOMNode, Binding]]:
        words = self.text.casefold().split()
        return [
            (node, binding)
            for node, binding in self._commands
            if all(word in f"{binding.description} {binding.tooltip}".casefold() for word in words)
        ]

    def on_resize(self) -> None:
        room = self.app.size
        height = max(min(_ROWS + FRAME.height, room.height - 1), 0)
        self._menu.place(Region(0, room.height - 1 - height, min(_WIDTH, room.width), height))

    def action_move(self, down: int) -> None:
        self._menu.cursor = max(min(self._menu.cursor + down, len(self.matches()) - 1), 0) if down else 0
        self._menu.redraw()

    def action_accept(self) -> None:
        self.action_choose(min(self._menu.cursor, len(self.matches()) - 1))

    def action_choose(self, index: int) -> None:
        if 0 <= index < len(matches := self.matches()):
            node, binding = matches[index]
            self.dismiss(None)
            self.app.call_next(partial(self.app.run_action, binding.action, node))


class _Menu(Panel):
    def __init__(self, owner: CommandsScreen) -> None:
        super().__init__()
        self._owner = owner
        self.cursor = 0

    def draw(self) -> list[Strip]:
        rows = [
            self.row(
                [(binding.tooltip, f"@screen.choose({index})")],
                tail=[(binding.key_display or "", "accent")],
                ground="on-cursor bold" if index == self.cursor else "",
            )
            for index, (_, binding) in enumerate(self._owner.matches())
        ]
        top = max(self.cursor - self.inner.height + 1, 0)
        shown = rows[top:] or [self.row([("No command matches.", "dim")])]
        place = [(f"{self.cursor + 1}/{len(rows)}", "dim")] if len(rows) > self.inner.height else []
        return self.framed(shown, ([("Commands", "bold")], []), ([], place), cursor={self.cursor - top} if rows else ())
