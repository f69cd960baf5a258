"""Asks for one name, or several, out of a list."""

from collections.abc import Iterable, Mapping

from textual.app import ComposeResult
from textual.binding import Binding
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip

from quorum_tui.viewing.spans import Spans, fit, width_of
from quorum_tui.widgets.listing import Listing
from quorum_tui.widgets.panel import FRAME

_WIDTH = 110


class Picker(ModalScreen[tuple[str, ...] | None]):
    """Typing narrows the list. Its result is the marked names, or else the cursor's; None if it is cancelled."""

    DEFAULT_CSS = "Picker { background: $background 55%; }"
    BINDINGS = [
        Binding("enter", "accept"),
        Binding("space", "choose"),
        Binding("ctrl+a", "mark_all"),
        Binding("backspace", "erase"),
        Binding("escape,ctrl+c", "dismiss"),
    ]

    def __init__(self, title: str, marked: Iterable[str], *, many: bool) -> None:
        super().__init__()
        self.heading, self.many = title, many
        self.marked = set(marked)
        self.options: Mapping[str, str] = {}
        self.matches: list[str] = []
        self.typed = ""
        self.absence = "reading…"
        self._touched = False
        self._list = _Options(self)

    def offer(self, options: Mapping[str, str], absence: str = "Nothing to choose from.") -> None:
        """`options` are names and remarks."""
        self.options, self.absence = options, absence
        if self.is_attached:
            self.on_resize()
        self.type("")

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield self._list

    def on_resize(self) -> None:
        room = self.app.size
        width, height = min(_WIDTH, room.width - 4), min(max(len(self.options), 3) + FRAME.height, room.height - 2)
        self._list.place(Region((room.width - width) // 2, (room.height - height) // 3, max(width, 0), max(height, 0)))

    def type(self, character: str) -> None:
        self.typed += character
        sought = self.typed.casefold()
        self.matches = [name for name in self.options if sought in name.casefold()]
        self._list.action_move(-self._list.cursor)

    def action_erase(self) -> None:
        self.typed = self.typed[:-1]
        self.type("")

    def action_choose(self) -> None:
        if not self.many:
            self.action_accept()
        elif self.matches:
            self._toggle({self.matches[self._list.cursor]})

    def action_mark_all(self) -> None:
        if self.many:
            self._toggle(set(self.matches))

    def _toggle(self, names: set[str]) -> None:
        self.marked = self.marked - names if names <= self.marked else self.marked | names
        self._touched = True
        self._list.redraw()

    def action_accept(self) -> None:
        if self.many and (self.marked or self._touched):
            self.dismiss(tuple(sorted(self.marked)))
        elif self.matches:
            self.dismiss((self.matches[self._list.cursor],))


class _Options(Listing, inherit_bindings=False):
    BINDINGS = [
        Binding("up", "move(-1)"),
        Binding("down,tab", "move(1)"),
        Binding("pageup", "page(-1)"),
        Binding("pagedown", "page(1)"),
    ]

    def __init__(self, picker: Picker) -> None:
        super().__init__()
        self._picker = picker
        self._widest = 0

    @property
    def length(self) -> int:
        return len(self._picker.matches)

    def entry(self, index: int) -> Spans:
        name = self._picker.matches[index]
        remark = self._picker.options[name]
        mark = ("◆ ", "accent") if name in self._picker.marked else ("◇ " if self._picker.many else "  ", "dim")
        return [mark, *fit([(name, "")], self._widest + 2), (remark, "indeterminate" if remark[:1] == "!" else "dim")]

    def draw(self) -> list[Strip]:
        picker = self._picker
        self._widest = min(max((width_of([(name, "")]) for name in picker.matches), default=0), self.inner.width // 2)
        keys = [("space", " mark  "), ("ctrl+a", " all  ")] * picker.many + [("enter", " done  "), ("esc", " cancel")]
        foot = [span for name, meaning in keys for span in ((name, "accent bold"), (meaning, "dim"))]
        typed = (f"/{picker.typed}", "accent") if picker.typed else ("type to narrow", "dim")
        return self.listed(([(picker.heading, "bold")], [typed]), foot, [[(picker.absence, "dim")]])
