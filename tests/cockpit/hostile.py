"""Runs the cockpit on a batch whose every text holds markup and control sequences."""

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.session import MAIN, Call, Prompt, Result
from quorum_engine.contracts.verdict import Criterion, Judgement, Verdict
from quorum_engine.sandbox import layout
from quorum_tui.app import run_cockpit
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import check

BAD = "[/red][/\x1b[2J\x1b]52;c;aGk=\x07\x9b\x00"

client = MemoryClient([BAD], [BAD], title=BAD, repeat=3)
client.address = client.refusal = BAD
run = client.finish(client.start(BAD, BAD, host=BAD), "fail", BAD, triage="a check caught it")
client.finish(client.start(BAD, BAD, 1), "pass", BAD)
client.start(BAD, BAD, 2, host=BAD)
client.emit(j.Noted(run_id=run, text=BAD), j.Cooling(limiter=BAD, until=1e10))
client.log(run, Prompt(MAIN, None, BAD), Call(MAIN, None, BAD, BAD, {BAD: BAD}), Result(MAIN, None, BAD, BAD, True))
judge = Judgement(status="fail", summary=BAD, criteria=[Criterion(criterion=BAD, verdict="fail", citations=[BAD])])
client.verdicts[run] = Verdict(
    final="fail", final_reason=BAD, checks=[check(f"{BAD} {BAD}", False, BAD)], gauntlet=judge
)
for path in (layout.OUTPUT, layout.DIFF, BAD):
    client.write(run, path, f"diff --git a/{BAD} b/{BAD}.py\n+{BAD}\n".encode())
run_cockpit(client)
