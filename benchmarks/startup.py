"""The commands that people wait for most often, beside their floors."""

import sys

from benchmarks.harness import HELP, QUORUM, best, cost, row, scratch
from benchmarks.overhead import make_lab
from benchmarks.stock import example_lab
from quorum_engine.store.targets import finished_runs

SCENARIOS = 100
TYPER = "import typer, rich.console"
LIBRARIES = f"{TYPER}, asyncio, yaml, pydantic.main"
PRICES = f"{LIBRARIES}, genai_prices.data"


def main() -> None:
    with scratch() as folder:
        examples, stubs = example_lab(folder / "examples", SCENARIOS), make_lab(folder)
        commands = {code: (sys.executable, "-c", code) for code in (TYPER, LIBRARIES, PRICES)} | {
            "--help": HELP,
            "run --help": (*QUORUM, "run", "--help"),
            "list": (*QUORUM, "list", "--lab", examples),
            "check": (*QUORUM, "check", "--lab", examples),
            "run": (*QUORUM, "run", "one", "--coding-agent", "stub", "--lab", stubs),
            "run-all": (*QUORUM, "run-all", "--coding-agents", "stub", "--lab", stubs),
        }
        ms = {name: one.ms for name, one in best(commands, folder).items()}
        demo = cost((*QUORUM, "demo", "--headless"), folder).ms
        demo_runs = len(finished_runs(folder / "results"))
    for name in ("--help", "run --help", "list"):
        row(name, ms[name], TYPER, ms[TYPER], "ms", target=1.5)
    row(f"check, {SCENARIOS} scenarios", ms["check"], "--help", ms["--help"], "ms", target=3)
    row(f"check, {SCENARIOS} scenarios", ms["check"], "importing its libraries", ms[LIBRARIES], "ms")
    for name in ("run", "run-all"):
        row(f"{name}, one instant run", ms[name], "importing its libraries", ms[PRICES], "ms")
    row(f"demo --headless: each of {demo_runs} runs, with its tests", demo / demo_runs, "`run`", ms["run"], "ms")


if __name__ == "__main__":
    main()
