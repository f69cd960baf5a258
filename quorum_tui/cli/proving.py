"""`check --prove`: its options, and its report."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from quorum_tui.cli import output
from quorum_tui.cli.run_options import from_here
from quorum_tui.safe_text import safe_line

if TYPE_CHECKING:
    from quorum_engine.lab.lab import Lab
    from quorum_engine.operations.check_config import Item
    from quorum_engine.operations.prove import Proof, Trial

Prove = Annotated[bool, Option("--prove", help="Also show that the oracle passes, and that wrong and noop fail.")]
Plugin = Annotated[
    str | None,
    Option(metavar="DIR[@REF]|none", help="The plugin to prove with.", show_default="$SUPERPOWERS_ROOT or the example"),
]
Keep = Annotated[bool, Option("--keep", help="Keep the proof's runs in LAB/results.")]


def prove_and_report(lab: "Lab", items: "list[Item]", plugin: str | None, keep: bool, as_json: bool) -> None:
    """Proves the scenarios that have no mistake, and adds the findings to their items."""
    proofs = _prove(lab, items, plugin, keep)
    for index, proof in proofs.items():
        items[index].problems += proof.problems
        items[index].notes += proof.notes
    entries = [_entry(item, proofs.get(index), keep) for index, item in enumerate(items)]
    counts = Counter(entry["proof"]["status"] for entry in entries if entry["proof"])
    failed = sum(not entry["ok"] for entry in entries)
    if as_json:
        output.print_json({"ok": not failed, "proved": counts["proved"], "items": entries})
        return
    for entry in entries:
        print(*_lines(entry), sep="\n")
    print(f"{counts['proved']} proved, {failed} failed, {counts['unproved']} with nothing to prove with")


def _prove(lab: "Lab", items: "list[Item]", plugin: str | None, keep: bool) -> "dict[int, Proof]":
    import asyncio
    import tempfile

    from quorum_engine.contracts.errors import ConfigError
    from quorum_engine.operations.prove import prove

    sound = {index: item.scenario for index, item in enumerate(items) if item.scenario and not item.problems}
    plugin = plugin and from_here(plugin)
    with tempfile.TemporaryDirectory(prefix="quorum-proof-", ignore_cleanup_errors=True) as scratch:
        out_root = lab.root / "results" if keep else Path(scratch).resolve()
        try:
            return dict(zip(sound, asyncio.run(prove(lab, list(sound.values()), out_root, plugin)), strict=True))
        except ConfigError as error:
            if not any(str(error) in item.problems for item in items):
                raise
            return {}  # the report has this mistake already


def _entry(item: "Item", proof: "Proof | None", keep: bool) -> dict[str, Any]:
    here = f"{Path.cwd()}/"
    runs = {agent: _run(trial, keep) for agent, trial in proof.trials.items()} if proof else {}
    return {
        "name": safe_line(item.name),
        "ok": not item.problems,
        "problems": [safe_line(text.removeprefix(here)) for text in item.problems],
        "notes": [safe_line(text.removeprefix(here)) for text in item.notes],
        "proof": proof and {"status": proof.status, "runs": runs},
    }


def _run(trial: "Trial", keep: bool) -> dict[str, Any]:
    return {
        "final": trial.verdict.final,
        "score": trial.verdict.score,
        "failed": [safe_line(text) for text in trial.faults],
        "run_dir": safe_line(str(trial.run_dir)) if keep else None,
    }


def _lines(entry: dict[str, Any]) -> Iterator[str]:
    proof = entry["proof"] or {"status": None, "runs": {}}
    mark = "FAIL" if not entry["ok"] else "--  " if proof["status"] == "unproved" else "ok  "
    yield f"{mark} {entry['name']}"
    for agent, run in proof["runs"].items():
        score = "" if run["score"] is None else f"{int(run['score']):3}"
        first, *rest = run["failed"] or [""]
        yield f"  {agent:6} {run['final']} {score}  {first}{f' (and {len(rest)} more)' if rest else ''}".rstrip()
        if run["run_dir"]:
            yield f"  {'':6} {run['run_dir']}"
    yield from (f"  - {problem}" for problem in entry["problems"])
    yield from (f"  note: {note}" for note in entry["notes"])
