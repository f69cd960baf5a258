"""The `quorum` command. A command's module imports the engine inside its functions, so that `--help` stays quick."""

import io
import sys
from importlib import import_module
from importlib.util import find_spec
from typing import Annotated

import typer

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.cli import output
from quorum_tui.cli.options import HERE, LabDir

USAGE_ERROR = 64
GROUPS = (
    "running",
    "operating",
    "regrading",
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
    version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """Evaluate real coding agents. With no command, opens the cockpit on the lab."""
    if version:
        from importlib.metadata import version as installed

        print(f"quorum {installed('quorum')}")
        raise typer.Exit
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"lab": lab}}
    else:
        from quorum_tui.cli.launching import home

        home(lab)


def build() -> typer.Typer:
    app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback(invoke_without_command=True)(_root)
    for name in GROUPS:
        if find_spec(f"{__name__}.{name}"):
            app.add_typer(import_module(f"{__name__}.{name}").app)
    return app


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        status = build()(standalone_mode=False, prog_name="quorum")
    except ConfigError as error:
        output.complain(str(error))
        status = USAGE_ERROR
    except typer.TyperException as error:
        output.complain(error.format_message())
        status = USAGE_ERROR
    sys.exit(status or 0)
