"""The base of every full screen: it places its panels, and keeps the key bar true to the bindings."""

from typing import Protocol, runtime_checkable

from textual.app import ComposeResult
from textual.binding import Binding
from textual.dom import DOMNode
from textual.geometry import Region
from textual.screen import Screen

from quorum_engine.contracts.journal import Ticket
from quorum_tui.keys import offered
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.wording import farewell
from quorum_tui.widgets.bars import BatchHeader, KeyBar
from quorum_tui.widgets.panel import Panel

KeyGroups = list[tuple[DOMNode, list[Binding]]]


@runtime_checkable
class Typing(Protocol):
    """A screen that takes the characters that are bound to no action."""

    def type(self, character: str) -> None: ...


class Page(Screen[None], inherit_bindings=False):
    """Its first panel starts with the focus."""

    DEFAULT_CSS = "Page { overflow: hidden hidden; }"

    def __init__(self) -> None:
        super().__init__()
        self.key_bar = KeyBar()

    @property
    def read_only(self) -> str | None:
        return None

    async def prepare(self) -> None:
        """Awaited before the page is first drawn, if the app starts on it."""

    def farewell(self) -> str:
        """What to print on leaving, if the app started on this page."""
        return ""

    def panels(self) -> list[Panel]:
        raise NotImplementedError

    def share_out(self, area: Region) -> None:
        """Places the panels in what the bars leave."""
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        self.lay_out()
        yield from self.panels()
        yield self.key_bar

    def lay_out(self) -> None:
        area, bottom = self.app.size.region.split_horizontal(-1)
        self.key_bar.place(bottom)
        self.share_out(area)

    def key_groups(self) -> KeyGroups:
        """The keys that work here, from the focused panel outward."""
        active = [(node, binding) for node, binding, *_ in self.active_bindings.values()]
        nodes = dict.fromkeys(node for node, _ in active)
        groups = [
            (node, offered((each for owner, each in active if owner is node), read_only=bool(self.read_only)))
            for node in nodes
        ]
        return [(node, bindings) for node, bindings in groups if bindings]

    def on_mount(self) -> None:
        self.bindings_updated_signal.subscribe(self, lambda _: self._offer_keys())
        self.set_focus(self.panels()[0], scroll_visible=False)

    def on_resize(self) -> None:
        self.lay_out()

    def action_back(self) -> None:
        self.dismiss()

    def close(self) -> None:
        """Also closes whatever is open over it. The page that the app started on stays."""
        if self in self.app.screen_stack[1:]:
            while self.app.screen is not self:
                self.app.pop_screen()
            self.dismiss()

    def copy(self, text: str) -> None:
        self.app.copy_to_clipboard(safe_line(text, len(text)))
        self.notify(f"Copied {text}")

    def _offer_keys(self) -> None:
        self.key_bar.offer([bindings for _, bindings in self.key_groups()])


class BatchPage(Page):
    """A page about one batch, under that batch's header."""

    def __init__(self, live: LiveBatch) -> None:
        super().__init__()
        self.live = live
        self.header = BatchHeader(live)

    @property
    def read_only(self) -> str | None:
        return self.live.read_only

    def farewell(self) -> str:
        return farewell(self.live.state, self.live.client.address) if self.live.ready else ""

    def sample(self, changed: set[Ticket]) -> None:
        """Called when the batch has changed."""

    def compose(self) -> ComposeResult:
        yield self.header
        yield from super().compose()

    def lay_out(self) -> None:
        top, rest = self.app.size.region.split_horizontal(self.header.rows_needed)
        area, bottom = rest.split_horizontal(-1)
        self.header.place(top)
        self.key_bar.place(bottom)
        self.share_out(area)

    def on_mount(self) -> None:
        self.live.watchers.append(self._sampled)
        if self.live.ready:
            self.call_next(self.live.publish)

    def on_unmount(self) -> None:
        self.live.watchers.remove(self._sampled)

    def _sampled(self, changed: set[Ticket]) -> None:
        if self.header.rows_needed != self.header.size.height:
            self.lay_out()
        self.header.redraw()
        self.sample(changed)
