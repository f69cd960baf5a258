"""`init`, `new`, `list` and `check`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from quorum_tui.cli import output, proving
from quorum_tui.cli.options import HERE, AsJson, CodingAgentsDir, CredentialsFile, LabDir, ScenariosRoot
from quorum_tui.safe_text import safe, safe_line

if TYPE_CHECKING:
    from quorum_engine.operations.check_config import Item

app = typer.Typer()


@app.command(rich_help_panel="Author")
def init(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where the lab goes.", show_default=False)] = HERE,
    as_json: AsJson = False,
) -> None:
    """Start a lab with one scenario. Files that exist are kept."""
    import shlex

    from quorum_engine.operations.author import SMOKE, init_lab

    enter = "" if folder.resolve() == Path.cwd() else f"cd {shlex.quote(str(folder))} && "
    _report_written(init_lab(folder), f"{enter}quorum run {SMOKE} --coding-agent oracle", as_json)


@app.command(rich_help_panel="Author")
def new(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The scenario's folder.", show_default=False)
    ] = None,
    kind: Annotated[
        Literal["story", "task"], typer.Option(help="A story with checks.sh, or a task with a hidden rubric.")
    ] = "story",
    count: Annotated[int | None, typer.Option(min=1, max=999, metavar="N", help="Write NAME_001 to NAME_N.")] = None,
    lab: LabDir = HERE,
    scenarios_root: ScenariosRoot = None,
    as_json: AsJson = False,
) -> None:
    """Write a working example scenario to edit."""
    from quorum_engine.lab.discovery import scenarios_folder
    from quorum_engine.operations.author import new_scenarios

    if name is None:
        if kind == "story" and count is None:
            raise typer.BadParameter("give the scenario a name: quorum new NAME")
        name, count = f"agent_{kind}", count or 1
    written = new_scenarios(scenarios_folder(lab, scenarios_root), name, kind, count)
    _report_written(written, f"quorum check --prove {written[0].name}", as_json)


def _report_written(paths: list[Path], next_command: str, as_json: bool) -> None:
    if as_json:
        output.print_json({"written": [safe(str(path)) for path in paths]})
        return
    for path in paths:
        print(f"wrote {_shown(str(path), Path.cwd())}")
    if not paths:
        print("the lab lacks nothing")
    print(f"next: {safe_line(next_command)}")


@app.command("list", rich_help_panel="Author")
def list_scenarios(lab: LabDir = HERE, scenarios_root: ScenariosRoot = None, as_json: AsJson = False) -> None:
    """Print the names of the lab's scenarios, drafts included."""
    from quorum_engine.lab.discovery import scenario_names, scenarios_folder

    names = [safe(name).replace("\n", " ") for name in scenario_names(scenarios_folder(lab, scenarios_root))]
    if as_json:
        output.print_json({"scenarios": names})
    elif names:
        print("\n".join(names))


@app.command(rich_help_panel="Author")
def check(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Scenarios or their paths.", show_default="all")
    ] = None,
    prove: proving.Prove = False,
    plugin: proving.Plugin = None,
    keep: proving.Keep = False,
    fix: Annotated[bool, typer.Option("--fix", help="Make setup.sh executable.")] = False,
    update_manifests: Annotated[
        bool, typer.Option("--update-manifests", help="Write each checks-manifest.json first.")
    ] = False,
    lab: LabDir = HERE,
    scenarios_root: ScenariosRoot = None,
    coding_agents_dir: CodingAgentsDir = None,
    credentials_file: CredentialsFile = None,
    as_json: AsJson = False,
) -> None:
    """Find mistakes in scenarios, agents and credentials, at no cost. Exits 1 if there are any."""
    import asyncio

    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations.check import check_lab

    if (plugin or keep) and not prove:
        raise typer.BadParameter("--plugin and --keep go with --prove")
    opened = Lab(
        lab, scenarios_root=scenarios_root, coding_agents_dir=coding_agents_dir, credentials_file=credentials_file
    )
    items = asyncio.run(check_lab(opened, names or [], fix=fix, update_manifests=update_manifests))
    if prove:
        proving.prove_and_report(opened, items, plugin, keep, as_json)
    else:
        _report_items(items, as_json)
    raise typer.Exit(1 if any(item.problems for item in items) else 0)


def _report_items(items: "list[Item]", as_json: bool) -> None:
    here = Path.cwd()
    shown = [
        (safe_line(item.name), [_shown(text, here) for text in item.problems], [_shown(t, here) for t in item.notes])
        for item in items
    ]
    if as_json:
        listed = [{"name": name, "ok": not bad, "problems": bad, "notes": notes} for name, bad, notes in shown]
        output.print_json({"ok": not any(item.problems for item in items), "items": listed})
        return
    for name, problems, notes in shown:
        lines = [*(f"  - {problem}" for problem in problems), *(f"  note: {note}" for note in notes)]
        print(f"{'FAIL' if problems else 'ok  '} {name}", *lines, sep="\n")


def _shown(text: str, here: Path) -> str:
    """A line that starts with a path, made relative if that is below the working directory."""
    return safe_line(text.removeprefix(f"{here}/"))
