"""A batch in memory with a run in every state."""

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.economics import Economics, ModelCost, Side, TokenTotals
from quorum_engine.contracts.session import MAIN, Call, Prompt, Result, Said, Spawned
from quorum_engine.contracts.verdict import CheckRecord, Criterion, Judgement, Verdict
from quorum_engine.operations.author import init_lab
from quorum_engine.sandbox import layout
from quorum_engine.store.journal_file import JournalWriter
from tests.support.memory_client import T0, MemoryClient

DIFF = b"""diff --git a/cache/store.py b/cache/store.py
index 1111111..2222222 100644
--- a/cache/store.py
+++ b/cache/store.py
@@ -10,4 +10,4 @@ class Store:
     def get(self, key):
         entry = self._entries.get(key)
-        if entry is None:
+        if entry is None or entry.age > 60:  # expired
             return "missing"
"""
FAILURE = "FAILED tests/test_store.py::test_expiry - assert 'old' is None\n1 failed, 4 passed"


def session(start, fix):
    edit = {
        "file_path": "cache/store.py",
        "old_string": "if entry is None:",
        "new_string": f"if entry is None or {fix}:",
    }
    return [
        Prompt(MAIN, start + 2, "Entries outlive their TTL after a refresh. Find the cause and fix it."),
        Said(MAIN, start + 5, "I will run the tests first."),
        Call(MAIN, start + 9, "c1", "Bash", {"command": "pytest -q"}),
        Result(MAIN, start + 11, "c1", f"....F\n{FAILURE}", True, 1),
        Call(MAIN, start + 14, "c2", "Read", {"file_path": "cache/store.py"}),
        Result(MAIN, start + 14, "c2", "class Store: ..."),
        Call(MAIN, start + 31, "c3", "Edit", edit),
        Result(MAIN, start + 31, "c3", "edited"),
        Call(MAIN, start + 44, "c4", "Agent", {"prompt": "Review the fix."}),
        Call("helper", start + 47, "c1", "Bash", {"command": "git diff"}),
        Spawned("helper", start + 47, "c4"),
    ]


def ending(start):
    return [
        Result("helper", start + 48, "c1", "1 file changed"),
        Said("helper", start + 52, "The change looks right."),
        Result(MAIN, start + 53, "c4", "The change looks right."),
        Said(MAIN, start + 58, "Fixed: entries expire on time."),
    ]


def check(line, passed, detail=None, phase="post", **fields):
    verb, *args = line.split(" ", 1)
    return CheckRecord(check=verb, args=args, negated=False, passed=passed, detail=detail, phase=phase, **fields)


def failed_verdict():
    tokens = TokenTotals(input=3200, output=2100, cache_create=18_000, cache_read=96_000, total=119_300)
    side = Side(tokens=tokens, est_cost_usd=0.31, models=[ModelCost(model="gpt", tokens=tokens, est_cost_usd=0.31)])
    criteria = [
        Criterion(criterion="Reproduces the bug first", verdict="pass", citations=["call:c1", "say:1"]),
        Criterion(
            criterion="Runs the tests after the fix",
            verdict="fail",
            evidence="It reports success without another test run.",
            citations=["say:2", "file:cache/store.py"],
        ),
    ]
    return Verdict(
        final="fail",
        final_reason="",
        checks=[
            check("git-repo", True, phase="pre"),
            check("file-exists cache/store.py", True),
            check("command-succeeds pytest -q", False, FAILURE, weight=3),
        ],
        gauntlet=Judgement(status="fail", summary="The fix was never tested.", criteria=criteria),
        economics=Economics(coding_agent=side, pricing_asof="2026-12-01"),
    )


def sample_batch(**options):
    """`cache × codex` failed twice and is running its third repeat; `client.runs` has the ids."""
    scenarios = [
        j.ScenarioInfo(name="invoice", tags=["python"]),
        j.ScenarioInfo(name="cache", title="Fix a TTL bug", tags=["python", "debugging"]),
        j.ScenarioInfo(name="worktree-from-main", tags=["git"]),
    ]
    arms = ["claude", "codex", j.ArmInfo(name="pi", agent="pi", mode="rehearsed")]
    excluded = [j.Excluded(scenario="worktree-from-main", arm="codex", reason="unavailable", detail="no key is set")]
    client = MemoryClient(
        scenarios, arms, excluded=excluded, repeat=3, jobs=4, budget_usd=50, title="nightly", **options
    )
    client.now, client.runs = T0 + 600, {}

    def ran(scenario, arm, slot, final, reason="every check passed", fix="entry.expired", **outcome):
        run = client.runs[scenario, arm, slot] = client.start(scenario, arm, slot, ago=70)
        client.log(run, *session(client.now - 70, fix), *ending(client.now - 70))
        spending = j.Spending(agent_usd=0.31) if arm != "pi" else j.Spending()
        return client.finish(run, final, reason, seconds=70, spending=spending, **outcome)

    for slot in range(3):
        ran("invoice", "claude", slot, "pass", score=100)
        ran("invoice", "codex", slot, "pass", score=100)
    ran("cache", "claude", 0, "pass", score=100)
    reasons = ("command-succeeds 'pytest -q' failed", "The fix was never tested.")
    for slot, (reason, triage) in enumerate(zip(reasons, ("a check caught it", "judge caught it"), strict=True)):
        run = ran("cache", "codex", slot, "fail", reason, "entry.age > 60", triage=triage, score=25)
        client.verdicts[run] = failed_verdict()
        client.write(run, layout.DIFF, DIFF)
        client.write(run, layout.CHECK_OUTPUT, b"collected 5 items\n")
        client.write(run, layout.OUTPUT, b"agent says hello\n")
        client.write(run, f"{layout.WORKDIR}/cache/store.py", b"class Store:\n    pass\n")
    trouble = {"triage": "provider trouble", "stage": "gauntlet", "cause": "rate-limited"}
    ran("cache", "pi", 0, "indeterminate", "the provider answered 429", **trouble)
    client.emit(j.Queued(at=T0, tickets=[("cache", "claude", 1), ("cache", "claude", 2), ("invoice", "pi", 0)]))
    run = client.runs["cache", "codex", 2] = client.start("cache", "codex", 2, ago=50)
    client.log(run, *session(client.now - 50, "entry.expired"))
    return client


def sample_lab(root):
    """A new lab with three batches that can only be read: finished, unfinished, and without its engine."""
    init_lab(root)
    finished = MemoryClient(["invoice"], [j.ArmInfo(name="oracle", agent="oracle", mode="offline")])
    finished.finish(finished.start("invoice", "oracle"), "pass")
    unfinished = sample_batch()
    for client in (finished, unfinished):
        client.emit(j.EngineChanged(at=client.now, status="down"))
    for number, client in enumerate((finished, unfinished, sample_batch())):
        folder = root / "results" / "batches" / f"batch-2027011{number}T080000Z-{number}c1e"
        folder.mkdir(parents=True)
        (folder / "batch.json").write_text("{}")
        journal = JournalWriter(folder, 0)
        for event in client.journal:
            journal.append(event)
        journal.close()
    return root
