import pytest
import pytest_asyncio

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.session import MAIN, Call, Prompt, Result, Said
from quorum_engine.contracts.verdict import ChangedFile, Changes, Criterion, Judgement, Verdict
from quorum_engine.sandbox import layout
from tests.support.browser import chromium
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import check

HOSTILE = (
    "\x1b[31m\x1b[2J\x00\ufffe]]>\"'></script><!--<img src=x onerror=alert(1)>|`[a](http://localhost) @team #1\n=1;=2"
)


@pytest.fixture
def hostile():
    """A batch with the same hostile text in every place that takes text."""
    scenarios = [j.ScenarioInfo(name=name, title=HOSTILE, tags=[HOSTILE]) for name in (HOSTILE, "=1+1")]
    client = MemoryClient(scenarios, [HOSTILE, "@cmd"], title=HOSTILE)
    for scenario, arm in ((one.name, arm) for one in scenarios for arm in (HOSTILE, "@cmd")):
        run = client.start(scenario, arm)
        spoken = [Prompt(MAIN, 1, HOSTILE), Said(MAIN, 2, HOSTILE), Call(MAIN, 3, "c", HOSTILE, {HOSTILE: HOSTILE})]
        client.log(run, *spoken, Result(MAIN, 4, "c", HOSTILE))
        client.write(run, layout.DIFF, b"+\xff\xfe" + HOSTILE.encode())
        client.verdicts[run] = Verdict(
            final="fail",
            final_reason=HOSTILE,
            checks=[check(f"file-exists {HOSTILE}", False, HOSTILE)],
            gauntlet=Judgement(status="fail", summary=HOSTILE, criteria=[Criterion(criterion=HOSTILE, verdict="fail")]),
            changes=Changes(files=[ChangedFile(path=HOSTILE, status="added", added=1, removed=0)]),
        )
        client.finish(run, "fail", HOSTILE, seconds=3, spending=j.Spending(agent_usd=1))
        client.emit(j.Noted(run_id=run, text=HOSTILE))
    return client


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def browser():
    async with chromium() as launched:
        yield launched


@pytest_asyncio.fixture(loop_scope="module")
async def page(browser):
    """Any script error, alert or breach of the content policy fails the test."""
    opened, trouble = await browser.new_page(viewport={"width": 1100, "height": 600}), []
    opened.on("pageerror", lambda error: trouble.append(error))
    opened.on("dialog", lambda alert: trouble.append(alert))
    opened.on("console", lambda line: "net::ERR_" in line.text or trouble.append(line.text))
    yield opened
    await opened.close()
    assert trouble == []
