"""The keys that work on a page, and what the glyphs mean."""

from textual.app import ComposeResult
from textual.geometry import Region
from textual.screen import ModalScreen
from textual.strip import Strip

from quorum_tui.keys import key
from quorum_tui.screens.page import KeyGroups
from quorum_tui.viewing.document import Block, Document, Line, block
from quorum_tui.viewing.spans import Span, Spans, fit
from quorum_tui.viewing.viewport import Viewport
from quorum_tui.viewing.wording import LEGEND
from quorum_tui.widgets.reader import Reader

_KEY_WIDTH = 13
_COLUMN = 66


class HelpScreen(ModalScreen[None]):
    DEFAULT_CSS = "HelpScreen { background: $background 55%; }"
    BINDINGS = [key("? q ctrl+c", "back", "close", "Close the help")]

    def __init__(self, groups: KeyGroups) -> None:
        super().__init__()
        sections = [
            _section(
                getattr(node, "KEYS_TITLE", ""),
                [((each.key_display or "", "accent bold"), each.tooltip) for each in keys],
            )
            for node, keys in groups
        ]
        self._sheet = _Sheet([*sections, _section("Glyphs", LEGEND)])

    def compose(self) -> ComposeResult:
        yield self._sheet

    def on_resize(self) -> None:
        room = self.app.size
        columns = 2 if room.width >= 2 * _COLUMN + 4 else 1
        width, height = min(columns * _COLUMN + 4, room.width), min(self._sheet.set_in(columns) + 2, room.height)
        self._sheet.place(Region((room.width - width) // 2, (room.height - height) // 2, width, height))

    def action_back(self) -> None:
        self.dismiss()


def _section(title: str, entries: list[tuple[Span, str]]) -> list[Spans]:
    return [[(title, "bold")], *([(" ", ""), *fit([sign], _KEY_WIDTH), (text, "")] for sign, text in entries), []]


class _Sheet(Reader):
    def __init__(self, sections: list[list[Spans]]) -> None:
        super().__init__()
        self._sections = sections

    def set_in(self, columns: int) -> int:
        """Lays the sections out, each in the column that is shortest so far, and says how many rows that takes."""
        stacks: list[list[Spans]] = [[] for _ in range(columns)]
        for section in self._sections:
            min(stacks, key=len).extend(section)
        blocks: list[Block] = []
        for y in range(max(map(len, stacks)) - 1):
            spans = [span for stack in stacks for span in fit(stack[y] if y < len(stack) else [], _COLUMN)]
            blocks.append(block(y, [Line(spans, single=True)]))
        document = Document(has_cursor=False)
        document.blocks = blocks
        self.show(Viewport(document))
        self.view.sync()
        self.redraw()
        return len(blocks)

    def draw(self) -> list[Strip]:
        return self.reading([], ([("Help", "bold")], []), ([], [("j k scroll · / search · esc close", "dim")]))
