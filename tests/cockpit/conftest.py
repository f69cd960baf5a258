import pytest

from quorum_engine.campaign.create import create_batch
from quorum_engine.campaign.draft import draft_batch
from quorum_engine.campaign.ledger import engine_alive
from quorum_engine.campaign.local_client import LocalClient
from quorum_engine.contracts.control import Stop
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.lab import Lab
from tests.support.labs import scenario_folder, story
from tests.support.tools import until

WRITE = "  - {tool: Write, args: {file_path: a.txt, content: a}}\n"
WAIT = "  - {tool: Bash, args: {command: sleep 600}}\n"


@pytest.fixture
async def real_batch(tmp_path):
    """A batch for the real engine, not yet started. Its oracle passes `brief`, and works on `endless` until stopped."""
    for name, steps in (("brief", WRITE), ("endless", WAIT)):
        files = {
            "story.md": story("quorum_driver: script").replace("id: one", f"id: {name}"),
            "checks.sh": "pre() {\n    :\n}\n\npost() {\n    file-exists a.txt\n}\n",
            "solutions/oracle.yaml": f"steps:\n{steps}  - reply: It is written.\n",
        }
        scenario_folder(tmp_path, files, name)
    draft = await draft_batch(Lab(tmp_path), Suite(coding_agents=("noop", "oracle")), tmp_path / "results")
    batch_dir = await create_batch(draft)
    yield batch_dir
    if engine_alive(batch_dir):
        client = LocalClient(batch_dir)
        await client.send(Stop(everything=True))
        await client.close()
        await until(lambda: not engine_alive(batch_dir))
