"""How soon the QA model is woken after an agent's turn ends: `python -m benchmarks.wake [SECONDS]`.

Each installed CLI holds a rehearsed conversation on its interactive UI. A turn ends when the scripted model starts to
send its last reply, so the delay includes the CLI's own time to show and log it. Beside them is a stub that has none.
One turn of the stub lasts SECONDS (default 60), which must cost no further call.
"""

import asyncio
import shutil
import statistics
import sys
import time
from unittest.mock import patch

from benchmarks.harness import row, scratch
from quorum_engine.agents.command.adapter import CommandAdapter
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Grader
from quorum_engine.drivers import rehearsal
from quorum_engine.gateway.scripted.script import Script
from tests.agents.profiles import profiles
from tests.support.conformance import Subject, explain, reply, step
from tests.support.qa import FINISH, scripted_qa, send, stub_console

TURNS = 5
TARGET_SECONDS = 1
GRADER = Grader(
    credential_name="qa", credential=Credential(model="claude-sonnet-5", harnesses=("qa",), api="anthropic")
)


async def stub(folder, long_turn):
    delays = []

    def timed(answer):
        def respond(_):
            delays.append(time.time() - float(next(folder.glob("results/*/home/ended")).read_text()))
            return answer

        return respond

    async with scripted_qa(folder) as qa:
        qa.user = [send(f"touch a.txt; sleep {long_turn}"), *[timed(send("sleep 1"))] * (TURNS - 1), timed(FINISH)]
        with patch.object(CommandAdapter, "console", stub_console):
            ran = await qa.run()
    assert ran.verdict.final == "pass", explain(ran)
    return delays, len(qa.user_requests)


async def real(folder, family, profile):
    ended, asked, answer, scripted_user = [], [], Script.answer, rehearsal.scripted_user

    def timed_answer(*args, **kwargs):
        sent = answer(*args, **kwargs)
        if sent.step and sent.step.reply:
            ended.append(time.time())
        return sent

    def timed_user(turns):
        return lambda request: asked.append(time.time()) or scripted_user(turns)(request)

    turns = [f"Take step number {number} of the work." for number in range(TURNS)]
    steps = [one for number in range(TURNS) for one in (step("Bash", command="sleep 1"), reply(f"Done {number}."))]
    with patch.object(Script, "answer", timed_answer), patch.object(rehearsal, "scripted_user", timed_user):
        ran = await Subject(family, profile, folder).run(turns, steps, driver="qa", grader=GRADER)
    assert ran.verdict.final == "pass", explain(ran)
    return [woken - end for end, woken in zip(ended, asked[1:], strict=True)], len(asked)


def show(name, delays, calls):
    work = f"{name}: slowest wake-up (median {1000 * statistics.median(delays):.0f} ms, {calls} calls)"
    assert calls == TURNS + 1, work
    row(work, 1000 * max(delays), "the allowance", 1000 * TARGET_SECONDS, "ms", target=1)


async def main(long_turn):
    with scratch() as folder:
        show("stub", *await stub(folder, long_turn))
    for family, profile in profiles().items():
        if not profile.stand_in and shutil.which(family):
            with scratch() as folder:
                show(family, *await real(folder, family, profile))


if __name__ == "__main__":
    asyncio.run(main(float(sys.argv[1]) if sys.argv[1:] else 60))
