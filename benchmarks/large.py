"""Commands on 10,000 runs, 1,000 batches and 1,000 scenarios: beside `--help`, and beside a tenth of the size."""

import json
import shutil
from pathlib import Path

from benchmarks.harness import HELP, QUORUM, Cost, best, cost, growth, row, scratch
from benchmarks.stock import ARMS, Stock, example_lab
from quorum_engine.campaign.listing import RESULTS
from quorum_engine.store.targets import BATCH_FILE, JOURNAL

RUNS = 10_000
BATCHES = 1000
SCENARIOS = 1000


def beside_help(batch_dir: Path) -> None:
    """A reader stores nothing, so each call is a first call."""
    finished = best({"help": HELP} | {name: (*QUORUM, name, batch_dir) for name in ("show", "costs")})
    floor = finished.pop("help").ms
    for name, one in finished.items():
        row(f"{name}, {RUNS:,} runs", one.ms, "--help", floor, "ms", target=2)
    for kind, copy in (("while it runs", without_views), ("written by TSQ", as_tsq)):
        (folder := batch_dir.with_name("copy")).mkdir()
        shutil.copy(batch_dir / BATCH_FILE, folder)
        copy(batch_dir, folder)
        for name, one in best({name: (*QUORUM, name, folder) for name in finished}, rounds=3).items():
            row(f"{name}, {RUNS:,} runs, {kind}", one.ms, "--help", floor, "ms")
        shutil.rmtree(folder)


def without_views(batch_dir: Path, folder: Path) -> None:
    shutil.copy(batch_dir / JOURNAL, folder)


def as_tsq(batch_dir: Path, folder: Path) -> None:
    """TSQ has no journal and no repeats."""
    lines = map(json.loads, (batch_dir / RESULTS).read_text().splitlines())
    cells = (line | {"scenario": f"{line['scenario']}-{line['repeat']}"} for line in lines)
    (folder / RESULTS).write_text("".join(f"{json.dumps(cell)}\n" for cell in cells))


def on_runs(folder: Path, runs: int) -> dict[str, Cost]:
    stock = Stock(folder)
    batch_dir = stock.batch(runs)
    if runs == RUNS:
        beside_help(batch_dir)
    commands = {
        **{words: words.split() for words in ("status", "resume", "metrics", "metrics --traces")},
        **{words: (*words.split(), batch_dir) for words in ("show", "show --json", "costs", "costs --json")},
        "compare": ("compare", *ARMS[:2]),
        "gate": ("gate", "--min-pass-rate", 0.1),
        **{f"report, {kind}": ("report", "-o", folder / f"report.{kind}") for kind in ("html", "md", "xml", "csv")},
        "export-runs": ("export-runs", batch_dir, "--out", folder / "bundle"),
        "prune": ("prune", "--older-than-days", 0),
    }
    return once(commands, stock.root)


def on_batches(folder: Path, batches: int) -> dict[str, Cost]:
    stock = Stock(folder)
    for _ in range(batches):
        stock.batch(len(ARMS))
    oldest = next(name for name in sorted(stock.stubs.results.iterdir()) if name.name.startswith("one-"))
    commands = {
        **{words: words.split() for words in ("show", "costs", "status", "metrics --all")},
        "note": ("note", oldest.name, "seen"),
        "run-all --dry-run": ("run-all", "--dry-run", "--coding-agents", ARMS[0]),
        "prune": ("prune", "--older-than-days", 0),
    }
    return once(commands, stock.root)


def on_scenarios(folder: Path, scenarios: int) -> dict[str, Cost]:
    words = ("list", "check", "grid-manifest", "run-all --coding-agents oracle --include-drafts --dry-run")
    return once(
        {one.replace(" --coding-agents oracle --include-drafts", ""): one.split() for one in words},
        example_lab(folder, scenarios),
    )


def once(commands: dict, lab: Path) -> dict[str, Cost]:
    """`resume` exits 1 for a batch that holds a failure."""
    return {name: cost((*QUORUM, *words), lab, worst_status=int(name == "resume")) for name, words in commands.items()}


def main() -> None:
    for what, measure, count in (
        ("runs", on_runs, RUNS),
        ("batches", on_batches, BATCHES),
        ("scenarios", on_scenarios, SCENARIOS),
    ):
        with scratch() as folder:
            growth(f"{count:,} {what}", measure(folder / "large", count), measure(folder / "small", count // 10))


if __name__ == "__main__":
    main()
