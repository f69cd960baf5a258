"""The `quorum` command. A command's module imports the engine inside its functions, so that `--help` stays quick."""

import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer
from typer.main import get_command_name
from typer.models import CommandInfo

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox.collector import tune_collector
from quorum_engine.sandbox.environ import ignore_pydantic_plugins
from quorum_tui.cli import help_page, output
from quorum_tui.cli.attaching import has_terminal, home
from quorum_tui.cli.options import HERE, LabDir, ReadOnly

USAGE_ERROR = 64
GROUPS = (
    "running",
    "operating",
    "regrading",
    "shelling",
    "remote",
    "authoring",
    "showing",
    "costs",
    "statistics",
    "reporting",
    "traces",
    "upkeep",
)


def _root(
    context: typer.Context,
    lab: LabDir = HERE,
    read_only: ReadOnly = False,
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Evaluate real coding agents. With no command, opens the cockpit on the lab."""
    if version:
        from importlib.metadata import version as installed

        print(f"quorum {installed('quorum')}")
        raise typer.Exit
    if command := context.invoked_subcommand:
        if read_only and command != "attach":
            raise ConfigError(f"--read-only is for the cockpit, not for `quorum {command}`")
        context.default_map = {command: {"read_only": read_only} | ({"lab": lab} if lab != HERE else {})}
    elif has_terminal():
        home(lab, read_only=read_only)
    else:
        print(context.get_help())


def build(word: str | None = None, groups: Sequence[str] = GROUPS) -> typer.Typer:
    """If `word` names a command, the others are left out: Typer would convert the options of them all."""
    app = typer.Typer(
        cls=help_page.Group, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.callback(invoke_without_command=True)(_root)
    for name in groups:
        group = _with_help_pages(import_module(f"{__name__}.{name}").app)
        if named := [info for info in group.registered_commands if _name(info) == word]:
            app.registered_groups, app.registered_commands = [], named
            break
        app.add_typer(group)
    return app


def _name(command: CommandInfo) -> str:
    return command.name or get_command_name(getattr(command.callback, "__name__", ""))


def _with_help_pages(group: typer.Typer) -> typer.Typer:
    group.info.cls = help_page.Group
    for command in group.registered_commands:
        command.cls = help_page.Command
    for below in filter(None, (info.typer_instance for info in group.registered_groups)):
        _with_help_pages(below)
    return group


def main() -> None:
    tune_collector()
    ignore_pydantic_plugins()
    output.forgive_streams()
    try:
        app = build(sys.argv[1]) if sys.argv[1:] else build(groups=() if has_terminal() else GROUPS)
        status = app(standalone_mode=False, prog_name="quorum")
    except ConfigError as error:
        output.complain(str(error))
        status = USAGE_ERROR
    except typer.TyperException as error:
        output.complain(error.format_message())
        status = USAGE_ERROR
    sys.exit(status or 0)
