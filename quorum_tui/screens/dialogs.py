"""The two ways in which the cockpit asks: a line of text, and yes or no."""

from collections.abc import Callable, Sequence

from textual import events
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip
from textual.widgets import Input, Label

from quorum_tui.keys import key
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.spans import width_of
from quorum_tui.viewing.wording import term_ink
from quorum_tui.widgets.panel import FRAME, Panel


class SafeInput(Input):
    def replace(self, text: str, start: int, end: int) -> None:
        """Pasted text is as untrusted as any."""
        super().replace(text if text.isprintable() else safe_line(text, 10_000), start, end)

    def _on_paste(self, event: events.Paste) -> None:
        """Textual's own handler comes next, and would keep only the first line."""
        event.text = " ".join(event.text.splitlines())


class Prompt(ModalScreen[str | None]):
    """Takes the place of the key bar. Its result is None if it is cancelled."""

    DEFAULT_CSS = """
    Prompt { background: transparent; }
    Prompt Horizontal { dock: bottom; height: 1; background: $surface; }
    Prompt Label { padding: 0 1; margin-right: 1; background: $primary; color: $background; text-style: bold; }
    Prompt SafeInput, Prompt SafeInput:focus { width: 1fr; background: $surface; background-tint: transparent; }
    """
    BINDINGS = [Binding("enter", "accept", priority=True), Binding("escape,ctrl+c", "dismiss", priority=True)]

    def __init__(self, label: str, text: str = "", hint: str = "", on_change: Callable[[str], None] | None = None):
        super().__init__()
        self._label, self._on_change = label, on_change
        self._input = SafeInput(text, safe_line(hint), compact=True, select_on_focus=False)
        self._input.cursor_blink = False

    @property
    def text(self) -> str:
        return self._input.value

    def compose(self) -> ComposeResult:
        yield Horizontal(Label(self._label, markup=False), self._input)

    def on_mount(self) -> None:
        self.set_focus(self._input)
        self._input.select_all()

    def type(self, character: str) -> None:
        self._input.replace(character, *self._input.selection)

    def on_input_changed(self, event: Input.Changed) -> None:
        if self._on_change and self.is_active:
            self._on_change(event.value)

    def action_accept(self) -> None:
        self.dismiss(self.text)


class Confirm(ModalScreen[bool]):
    DEFAULT_CSS = "Confirm { background: $background 55%; }"
    BINDINGS = [
        key("y", "answer(True)", "yes", "Go ahead"),
        key("n escape q ctrl+c", "answer(False)", "no", "Cancel"),
    ]

    def __init__(self, question: str, details: Sequence[str], verb: str) -> None:
        super().__init__()
        self._card = _Card(question, details, verb)

    def compose(self) -> ComposeResult:
        self.on_resize()
        yield self._card

    def action_answer(self, yes: bool) -> None:
        self.dismiss(yes)

    def on_resize(self) -> None:
        room, details = self.app.size, self._card.details
        width = min(max(36, *(width_of([(line, "")]) for line in details)) + FRAME.width + 2, room.width)
        height = len(details) + 4 + FRAME.height
        self._card.place(Region((room.width - width) // 2, max(room.height - height, 0) // 2, width, height))


class _Card(Panel, can_focus=True):
    def __init__(self, question: str, details: Sequence[str], verb: str) -> None:
        super().__init__()
        self.question, self.details, self._verb = question, details, verb

    def draw(self) -> list[Strip]:
        ink = "fail" if self._verb == "stop" else "accent"
        yes = (f" y {self._verb} ", f"inverse on-{ink}@screen.answer(True)")
        no = (" n cancel ", "on-bar@screen.answer(False)")
        details = [self.row([(f" {line}", term_ink(line))]) for line in self.details]
        rows = [self.row([]), *details, self.row([]), self.row([(" ", ""), yes, ("  ", ""), no])]
        return self.framed(rows, ([(self.question, "bold")], []))
