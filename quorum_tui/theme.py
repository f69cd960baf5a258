"""The cockpit's two palettes. Views name an ink, such as `fail bold`, and never a colour."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.strip import Strip
from textual.theme import Theme

from quorum_engine.sandbox import environ
from quorum_tui.viewing.spans import Span, clean


class Palette:
    def __init__(self, name: str, *, dark: bool, inks: dict[str, str], grounds: dict[str, str]) -> None:
        self.name = name
        self._words = {word: Style(color=colour) for word, colour in inks.items()}
        self._words |= {f"on-{word}": Style(bgcolor=colour) for word, colour in (inks | grounds).items()}
        self._words |= {"bold": Style(bold=True), "italic": Style(italic=True), "underline": Style(underline=True)}
        self._words["inverse"] = Style(color=grounds["page"], bold=True)
        self._styles: dict[str, Style] = {}
        self.theme = Theme(
            name,
            dark=dark,
            primary=inks["accent"],
            accent=inks["accent"],
            success=inks["pass"],
            warning=inks["indeterminate"],
            error=inks["fail"],
            foreground=inks["text"],
            background=grounds["page"],
            surface=grounds["bar"],
            panel=grounds["bar"],
        )

    def style(self, ink: str) -> Style:
        """Later words win. A last word `@action` makes the text run that action when clicked."""
        if (style := self._styles.get(ink)) is None:
            words, _, action = ink.partition("@")
            style = Style.combine(self._words[word] for word in f"text on-page {words}".split())
            style = self._styles[ink] = style + Style(meta={"@click": action}) if action else style
        return style

    def strip(self, spans: Iterable[Span], ground: str = "") -> Strip:
        """All text reaches the terminal through here, and is made safe on the way."""
        return Strip([Segment(clean(text), self.style(f"{ground} {ink}")) for text, ink in spans if text])


DARK = Palette(
    "quorum-dark",
    dark=True,
    inks={
        "text": "#d6dbe6",
        "dim": "#8790a6",
        "faint": "#414960",
        "accent": "#82b4ff",
        "tool": "#c3a6ff",
        "pass": "#72d69c",
        "fail": "#ff7d88",
        "indeterminate": "#efc269",
        "running": "#62d0e6",
    },
    grounds={
        "page": "#13161d",
        "bar": "#1d222d",
        "cursor": "#2c3a58",
        "added": "#162e23",
        "removed": "#371d24",
    },
)
LIGHT = Palette(
    "quorum-light",
    dark=False,
    inks={
        "text": "#252a35",
        "dim": "#626a7d",
        "faint": "#b9bec9",
        "accent": "#1d5bc6",
        "tool": "#7040bd",
        "pass": "#14743d",
        "fail": "#c12136",
        "indeterminate": "#8d5f00",
        "running": "#04718a",
    },
    grounds={
        "page": "#fcfbf8",
        "bar": "#eeede8",
        "cursor": "#d6e3fa",
        "added": "#e0f3e4",
        "removed": "#fbe4e4",
    },
)
PALETTES = {palette.name: palette for palette in (DARK, LIGHT)}


def first_theme() -> str:
    return (LIGHT if (environ.get("QUORUM_THEME") or "").casefold() == "light" else DARK).name
