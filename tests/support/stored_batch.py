"""Puts a MemoryClient's batch on disk, for commands to read."""

import random

from quorum_engine.campaign.state import fold
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.record import encode
from quorum_engine.sandbox import layout
from quorum_engine.store.targets import BATCH_FILE, BATCHES, JOURNAL
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import DIFF, ending, failed_verdict, session


def state_of(client):
    return fold(client.journal)


def store(client, root):
    batch_dir = root / BATCHES / "batch-1"
    batch_dir.mkdir(parents=True)
    (batch_dir / BATCH_FILE).write_text("{}")
    (batch_dir / JOURNAL).write_bytes(b"".join(encode(event) + b"\n" for event in client.journal))
    verdicts = {(run, layout.VERDICT): verdict.model_dump_json().encode() for run, verdict in client.verdicts.items()}
    for (run, name), data in (client.contents | verdicts).items():
        (root / run / name).parent.mkdir(parents=True, exist_ok=True)
        (root / run / name).write_bytes(data)
    return batch_dir


def finished_batch(scenarios, arms, repeat, **opened):
    """Seeded results. `arms` gives each arm's chance of a pass, and its dollars a run."""
    client, chance, verdict = (
        MemoryClient(scenarios, list(arms), repeat=repeat, **opened),
        random.Random(7),
        failed_verdict(),
    )
    for scenario in scenarios:
        ease = chance.uniform(-0.2, 0.2)
        for slot, (arm, (rate, usd)) in ((slot, arm) for slot in range(repeat) for arm in arms.items()):
            run = client.start(scenario, arm, slot)
            client.log(run, *session(client.now, "entry.age > 60"), *ending(client.now))
            client.write(run, layout.DIFF, DIFF)
            client.verdicts[run] = verdict
            used = {
                "seconds": chance.uniform(60, 300),
                "spending": j.Spending(agent_usd=usd * chance.uniform(0.7, 1.3)),
            }
            if chance.random() < 0.03:
                client.finish(run, "indeterminate", "the provider answered 429", triage="provider trouble", **used)
            elif chance.random() < rate + ease:
                client.finish(run, "pass", "every check passed", score=100, **used)
            else:
                reason = f"command-succeeds 'pytest -q {scenario}' failed"
                client.finish(run, "fail", reason, triage="a check caught it", score=25, **used)
    client.emit(j.EngineChanged(at=client.now, status="down"))
    return client
