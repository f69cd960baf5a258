"""The `quorum` command. A command's module imports the engine inside its functions, so that `--help` stays quick."""

import sys
from importlib import import_module
from importlib.util import find_spec

import typer

from quorum_engine.contracts.errors import ConfigError
from quorum_tui.cli import output

USAGE_ERROR = 64
GROUPS = ("running", "operating", "authoring", "showing", "costs", "statistics", "reporting", "traces", "upkeep")


def build() -> typer.Typer:
    app = typer.Typer(pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]})
    app.callback()(lambda: None)
    for name in GROUPS:
        if find_spec(f"{__name__}.{name}"):
            app.add_typer(import_module(f"{__name__}.{name}").app)
    return app


def main() -> None:
    try:
        status = build()(standalone_mode=False, prog_name="quorum")
    except ConfigError as error:
        output.complain(str(error))
        status = USAGE_ERROR
    except typer.TyperException as error:
        output.complain(error.format_message())
        status = USAGE_ERROR
    sys.exit(status or 0)
