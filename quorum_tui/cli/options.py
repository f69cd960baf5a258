"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Option

LabDir = Annotated[Path, Option("--lab", metavar="DIR", help="The lab.", show_default="the working directory")]
ScenariosRoot = Annotated[Path | None, Option(metavar="DIR", help="Scenarios.", show_default="LAB/scenarios")]
CodingAgentsDir = Annotated[Path | None, Option(metavar="DIR", help="Agent files.", show_default="LAB/coding_agents")]
CredentialsFile = Annotated[Path | None, Option(metavar="FILE", help="Replaces the lab's credentials.")]
ResultsRoot = Annotated[
    Path | None,
    Option("--results-root", "--out-root", metavar="DIR", help="Where results are.", show_default="LAB/results"),
]
AsJson = Annotated[bool, Option("--json", help="Print JSON, and nothing else, on standard output.")]
NoColor = Annotated[bool, Option("--no-color", help="Print no colours.")]
HERE = Path()
ReadOnly = Annotated[bool, Option("--read-only", help="Watch without the means to act.")]
