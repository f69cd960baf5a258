"""`--help`. Typer's own pages load a Markdown parser and a syntax highlighter, which doubles the wait for them."""

import re
from collections.abc import Iterator
from typing import Any

from typer.core import TyperArgument, TyperCommand, TyperGroup, TyperOption

from quorum_tui.cli import output

_WIDEST_PAGE = 120
_WIDEST_NAME = 30
_DESCRIBED_DEFAULT = re.compile(r"(?<=default: )\((.*)\)")


class Command(TyperCommand):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _print_page(self, ctx)


class Group(TyperGroup):
    def format_help(self, ctx: Any, formatter: Any) -> None:
        _print_page(self, ctx)


def _print_page(command: Command | Group, context: Any) -> None:
    from rich.text import Text

    console, entries = output.console(), list(_entries(command, context))
    width = min(console.width, _WIDEST_PAGE)
    indent = 4 + max(len(name) for _, name, _ in entries if len(name) <= min(_WIDEST_NAME, width // 2))
    usage = " ".join((context.command_path, *command.collect_usage_pieces(context)))
    page = Text.assemble(("Usage: ", "bold yellow"), (usage, "bold"), "\n\n", _wrapped(command.help or "", width, 0))
    for heading in dict.fromkeys(heading for heading, _, _ in entries):
        page.append(f"\n\n{heading}", "bold yellow")
        for name, meaning in (entry[1:] for entry in entries if entry[0] == heading):
            gap = " " * (indent - 2 - len(name)) if len(name) <= indent - 4 else "\n" + " " * indent
            page.append(f"\n  {name}", "cyan").append(meaning and gap + _wrapped(meaning, width, indent))
    page.highlight_regex(r"\[(default:|required|[^]\n]*x[<>])[^]]*\]", "dim")
    console.print(page, soft_wrap=True, end="")


def _entries(command: Command | Group, context: Any) -> Iterator[tuple[str, str, str]]:
    """Heading, name and meaning."""
    for name, below in command.commands.items() if isinstance(command, Group) else ():
        if isinstance(below, TyperCommand | TyperGroup) and not below.hidden:
            yield _heading(below, "Commands"), name, (below.help or "").partition("\n\n")[0]
    for kind, heading in ((TyperArgument, "Arguments"), (TyperOption, "Options")):
        for parameter in command.get_params(context):
            if isinstance(parameter, kind) and (record := parameter.get_help_record(context)):
                yield _heading(parameter, heading), record[0], _DESCRIBED_DEFAULT.sub(r"\1", record[1])


def _heading(entry: Any, otherwise: str) -> str:
    return entry.rich_help_panel if isinstance(entry.rich_help_panel, str) else otherwise


def _wrapped(text: str, width: int, indent: int) -> str:
    from textwrap import wrap

    paragraphs = (wrap(" ".join(one.split()), width - indent, break_on_hyphens=False) for one in text.split("\n\n"))
    return "\n\n".join(("\n" + " " * indent).join(lines) for lines in paragraphs)
