"""The events of a batch that is at rest or at work, whether quorum or TSQ wrote it."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

import orjson

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.campaign.ledger import engine_alive
from quorum_engine.campaign.listing import RESULTS
from quorum_engine.campaign.state import BatchState, fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.clock import epoch
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.record import checked
from quorum_engine.store.journal_file import JournalReader
from quorum_engine.store.runs import read_json, read_verdict
from quorum_engine.store.targets import BATCH_FILE, JOURNAL, batches, runs_root

_EXCLUSIONS = get_args(j.Exclusion)
_UNKNOWN = j.Outcome(final="indeterminate", reason="unknown: the batch links no readable verdict", stage="unknown")


def has_journal(batch_dir: Path) -> bool:
    return (batch_dir / JOURNAL).is_file()


def load_state(batch_dir: Path, *, outcomes: bool = True) -> BatchState:
    """Without `outcomes`, a TSQ batch's verdicts are not read, and each of its runs is unknown."""
    return fold(journal_so_far(batch_dir) if has_journal(batch_dir) else tsq_events(batch_dir, outcomes=outcomes))


def journal_so_far(batch_dir: Path) -> Iterator[j.Event]:
    """With one more event if its engine has died."""
    was_alive, status = engine_alive(batch_dir), "down"
    for event in JournalReader(batch_dir).stream():
        status = event.status if type(event) is j.EngineChanged else status
        yield event
    if status == "up" and not (was_alive or engine_alive(batch_dir)):
        yield j.EngineChanged(status="lost", at=0)


def batch_of_run(root: Path, run_id: str) -> Path | None:
    name = Path(run_id).name
    if name and (root / name).is_dir():
        for batch_dir in filter(has_journal, reversed(batches(root))):
            if b'"run_id":' + orjson.dumps(name) in (batch_dir / JOURNAL).read_bytes():
                return batch_dir
    return None


def tsq_events(batch_dir: Path, *, outcomes: bool = True) -> list[j.Event]:
    """What the journal of a TSQ batch would have held."""
    header, root = read_json(batch_dir / BATCH_FILE), runs_root(batch_dir) if outcomes else None
    try:
        began, lines = epoch(header["started_at"]), _result_lines(batch_dir)
        events: list[j.Event] = [_opened(batch_dir, header, lines, began)]
        for (scenario, arm), line in lines.items():
            if line.get("skipped") not in _EXCLUSIONS:
                events += _attempt(root, j.Ticket(scenario, arm, 0), line, began)
        events.append(j.EngineChanged(status="down", at=epoch(header.get("finished_at") or header["started_at"])))
        return list(map(checked, events))
    except (KeyError, TypeError, ValueError) as error:
        raise ConfigError(f"{batch_dir}: not a batch that quorum can read: {error}") from error


def _result_lines(batch_dir: Path) -> dict[tuple[str, str], dict[str, Any]]:
    lines = {}
    with suppress(FileNotFoundError):
        for text in (batch_dir / RESULTS).read_text("utf-8-sig", "replace").splitlines():
            with suppress(orjson.JSONDecodeError):  # its cell then shows as unknown
                line = orjson.loads(text)
                lines[line["scenario"], "·".join(filter(None, (line["coding_agent"], line.get("credential"))))] = line
    return lines


def _opened(batch_dir: Path, header: Any, lines: dict[tuple[str, str], dict[str, Any]], began: float) -> j.Opened:
    arms = {
        arm: j.ArmInfo(
            name=arm, agent=line["coding_agent"], credential=line.get("credential"), labels=line.get("labels")
        )
        for (_, arm), line in sorted(lines.items(), key=lambda item: item[0][1])
    }
    return j.Opened(
        at=began,
        batch_id=header.get("id") or batch_dir.name,
        jobs=header.get("jobs") or 1,
        scenarios=tuple(j.ScenarioInfo(name=name) for name in sorted({scenario for scenario, _ in lines})),
        arms=tuple(arms.values()),
        excluded=tuple(
            j.Excluded(scenario=scenario, arm=arm, reason=line["skipped"])
            for (scenario, arm), line in lines.items()
            if line.get("skipped") in _EXCLUSIONS
        ),
    )


def _attempt(root: Path | None, ticket: j.Ticket, line: dict[str, Any], began: float) -> list[j.Event]:
    if line.get("skipped"):
        return [j.Skipped(at=began, tickets=(ticket,), reason=line["skipped"])]
    run_id, verdict = Path(line["run_id"]).name if line.get("run_id") else None, None
    with suppress(ConfigError):
        verdict = read_verdict(root / run_id) if root and run_id else None
    run_id = run_id or f"{ticket.scenario}-{ticket.arm}-unknown"
    start = epoch(verdict.started_at) if verdict and verdict.started_at else began
    end = epoch(verdict.finished_at) if verdict and verdict.finished_at else start
    outcome = outcome_of(verdict) if verdict else _UNKNOWN
    return [j.Started(at=start, ticket=ticket, run_id=run_id), j.Finished(at=end, run_id=run_id, outcome=outcome)]
