"""A batch on disk whose runs have chosen costs."""

from quorum_engine.analysis.outcome import outcome_of
from quorum_engine.contracts import journal as j
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.economics import OpenRouterCharge
from quorum_engine.contracts.record import encode
from quorum_engine.contracts.tokens import Charge, Tokens
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.store.files import pretty_shape
from quorum_engine.trace.economics import economics, token_usage

TOKENS = Tokens(input=10_000, cache_read=30_000, output=8_000)
TICKET = j.Ticket("cache", "claude", 0)


def _usage(costs, approximations=()):
    charges = [Charge(f"model-{number}", TOKENS, usd) for number, usd in enumerate(costs)]
    return token_usage(charges, duration_ms=247_000, metered_by="gateway", approximations=approximations)


class Books:
    def __init__(self, root, repeat=1):
        self.root = root
        self.runs = 0
        arm = j.ArmInfo(name="claude", agent="claude", credential="opus")
        scenario = j.ScenarioInfo(name="cache")
        self.events = [j.Opened(batch_id="batch-1", scenarios=(scenario,), arms=(arm,), repeat=repeat)]

    def start(self, spending=None, ticket=TICKET):
        self.runs += 1
        run_id = f"run-{self.runs}"
        self.events.append(j.Started(ticket=ticket, run_id=run_id))
        if spending:
            self.events.append(j.Spent(run_id=run_id, spending=spending))
        return run_id

    def add(self, *costs, qa_usd=None, charged=None, approximations=(), ticket=TICKET, **fields):
        """A finished run with one model for each cost."""
        attested = charged and OpenRouterCharge(
            charged_cost_usd=charged,
            estimated_cost_usd=sum(costs),
            cost_delta_usd=charged - sum(costs),
            generation_count=1,
            model="m",
            provider="p",
        )
        qa = _usage([qa_usd] if qa_usd else [])
        money = economics(_usage(costs, approximations), qa, qa_expected=False, openrouter=attested)
        times = {"started_at": iso(1.8e9), "finished_at": iso(1.8e9 + 300)}
        verdict = Verdict(**{"final": "pass", **times, **fields}, final_reason="", economics=money)
        run_dir = self.root / self.start(ticket=ticket)
        run_dir.mkdir()
        (run_dir / "verdict.json").write_bytes(pretty_shape(verdict))
        self.events.append(j.Finished(run_id=run_dir.name, outcome=outcome_of(verdict)))
        return run_dir

    def write(self):
        batch_dir = self.root / "batches" / "batch-1"
        batch_dir.mkdir(parents=True, exist_ok=True)
        (batch_dir / "batch.json").write_text("{}")
        (batch_dir / "journal.jsonl").write_bytes(b"".join(encode(event) + b"\n" for event in self.events))
        return batch_dir
