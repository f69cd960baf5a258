"""The base of the cockpit's widgets: each draws all its rows, and only those that changed are painted."""

from collections.abc import Container, Sequence

from textual.filter import ANSIToTruecolor
from textual.geometry import Region, Size
from textual.strip import Strip
from textual.widget import Widget

from quorum_tui.theme import DARK, PALETTES, Palette
from quorum_tui.viewing.spans import Span, Spans, clip, fit, width_of

FRAME = Size(4, 2)
"""The cells that a frame and its margins take."""


class Panel(Widget):
    DEFAULT_CSS = "Panel { position: absolute; background: $background; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self.auto_links = False
        self._strips: list[Strip] = []
        self._drawn_for: object = None
        self._placed: Region | None = None

    def draw(self) -> list[Strip]:
        raise NotImplementedError

    @property
    def palette(self) -> Palette:
        return PALETTES.get(self.app.theme, DARK)

    @property
    def inner(self) -> Size:
        return Size(max(self.size.width - FRAME.width, 1), max(self.size.height - FRAME.height, 1))

    def place(self, region: Region | None) -> None:
        """Hides the panel if there is no region for it."""
        self.display = bool(region)
        if region and region != self._placed:
            self._placed = region
            self.styles.offset, self.styles.width, self.styles.height = region.offset, region.width, region.height

    def redraw(self) -> None:
        if not self.is_attached:
            return
        if self._drawn_for != self._look() or not self.display or not self.screen.is_current:
            self._drawn_for = None
            self.refresh()
            return
        old, self._strips = self._strips, self.draw()
        rows = range(self.size.height)
        if changed := [y for y in rows if old[y : y + 1] != self._strips[y : y + 1]]:
            self.refresh(*(Region(0, y, self.size.width, 1) for y in changed))

    def render_lines(self, crop: Region) -> list[Strip]:
        """Skips Textual's pass for borders and padding, of which a panel has none."""
        if self._drawn_for != (look := self._look()):
            self._strips, self._drawn_for = self.draw(), look
        strips = [self.render_line(y).crop(crop.x, crop.right) for y in crop.line_range]
        for effect in self.get_line_filters():
            if not isinstance(effect, ANSIToTruecolor):  # every ink is a true colour already
                strips = [strip.apply_filter(effect, self.background_colors[1]) for strip in strips]
        return strips

    def render_line(self, y: int) -> Strip:
        return self._strips[y] if y < len(self._strips) else self.row([], self.size.width)

    def on_focus(self) -> None:
        self.call_next(self.redraw)

    def on_blur(self) -> None:
        self.call_next(self.redraw)

    def row(self, spans: Spans, width: int | None = None, tail: Spans = (), ground: str = "") -> Strip:
        return self.palette.strip(fit(spans, width or self.inner.width, tail), ground)

    def framed(
        self,
        rows: Sequence[Strip],
        top: tuple[Spans, Spans],
        bottom: tuple[Spans, Spans] = ((), ()),
        cursor: Container[int] = (),
        thumb: Container[int] = (),
    ) -> list[Strip]:
        """`top` and `bottom` are the labels at the left and the right of those edges."""
        ink, strip = "accent" if self.has_focus else "faint", self.palette.strip
        lefts = strip([("│ ", ink)]), strip([("│", ink), ("▌", "accent")])
        rights = strip([(" │", ink)]), strip([(" ┃", "accent" if self.has_focus else "dim")])
        blank = self.row([])
        body = [
            Strip([*lefts[y in cursor], *(rows[y] if y < len(rows) else blank), *rights[y in thumb]], self.size.width)
            for y in range(self.inner.height)
        ]
        return [self._edge("╭╮", *top, ink), *body, self._edge("╰╯", *bottom, ink)]

    def _edge(self, corners: str, left: Spans, right: Spans, ink: str) -> Strip:
        width = self.inner.width
        tail = _padded(right if width_of(right) + min(width_of(left), width // 2) + 5 <= width else [])
        head = _padded(clip(left, width - width_of(tail) - 3))
        line = fit(head, width, tail, ("─", ink))
        return self.palette.strip([(corners[0] + "─", ink), *line, ("─" + corners[1], ink)])

    def _look(self) -> object:
        return self.size, self.app.theme


def _padded(spans: Spans) -> list[Span]:
    return [(" ", ""), *spans, (" ", "")] if spans else []
