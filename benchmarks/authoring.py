"""How long `list` and `check` take on a lab of 100 scenarios, beside their floors."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from quorum_engine.operations.author import new_scenarios

ROUNDS = 9
QUORUM = (sys.executable, "-m", "quorum_tui")
COMMANDS = {
    "import typer, rich.console": (sys.executable, "-c", "import typer, rich.console"),
    "quorum list": (*QUORUM, "list"),
    "quorum --help": (*QUORUM, "--help"),
    "quorum check": (*QUORUM, "check"),
}


def make_lab(root: Path) -> None:
    """No two scripts are alike, so that nothing is checked once for many."""
    for folder in new_scenarios(root / "scenarios", "example", "story", 100):
        for script in (folder / "setup.sh", folder / "checks.sh"):
            script.write_text(f"{script.read_text()}# {folder.name}\n")


def seconds(argv: tuple[str, ...], cwd: Path) -> float:
    start = time.perf_counter()
    subprocess.run(argv, cwd=cwd, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - start


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        make_lab(lab := Path(folder).resolve())
        rounds = [{name: seconds(argv, lab) for name, argv in COMMANDS.items()} for _ in range(ROUNDS)]
    best = {name: min(times[name] for times in rounds) for name in COMMANDS}
    for name, floor in (("quorum list", "import typer, rich.console"), ("quorum check", "quorum --help")):
        print(f"{name}: {best[name]:.3f} s, {best[name] / best[floor]:.2f}x `{floor}` ({best[floor]:.3f} s)")


if __name__ == "__main__":
    main()
