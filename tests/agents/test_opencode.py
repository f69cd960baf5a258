"""What only OpenCode has: its database, its exports and its configuration."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from quorum_engine.agents.adapter import Endpoint
from quorum_engine.agents.opencode.config import configuration
from quorum_engine.agents.opencode.dialect import DATA_FOLDER, RETRIES, OpenCodeDialect
from quorum_engine.contracts.session import Call, Result
from quorum_engine.operations.traces import open_log
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import LogReader
from quorum_engine.trace.trace import Trace
from tests.support.conformance import reply, step
from tests.support.rig import make_adapter, rigged, skills_only_plugin

SECRET = "sk-dummy-0123456789"
SCHEMA = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = OFF;
CREATE TABLE session (id PRIMARY KEY, parent_id, version, time_created);
CREATE TABLE message (id PRIMARY KEY, session_id, time_created, time_updated, data);
CREATE TABLE part (id PRIMARY KEY, message_id, session_id, time_created, time_updated, data);
INSERT INTO session VALUES ('ses_1', NULL, '1.0', 1);
INSERT INTO message VALUES ('msg_1', 'ses_1', 1, 1, '{"role": "assistant", "time": {"created": 1}}');
"""


class Session:
    """A database that is being written, and a reader of it."""

    def __init__(self, root):
        self.home, self.copies = root / "home", root / "copies"
        self.path = self.home / DATA_FOLDER / "opencode.db"
        self.path.parent.mkdir(parents=True)
        self.database = sqlite3.connect(self.path, isolation_level=None)
        self.database.executescript(SCHEMA)
        self.reader = self.reader_of(DATA_FOLDER, "opencode.db")

    def reader_of(self, folder, glob):
        return LogReader(OpenCodeDialect(), LogPlace(self.home, folder, glob, self.copies, Scrubber([SECRET])))

    def put(self, id, data):
        now = int(time.time() * 1000)
        row = id, "msg_1", "ses_1", now, now, data
        update = "ON CONFLICT DO UPDATE SET data = excluded.data, time_updated = excluded.time_updated"
        self.database.execute(f"INSERT INTO part VALUES (?, ?, ?, ?, ?, ?) {update}", row)

    def command(self, id, status, command="true", **more):
        state = {"status": status, "input": {"command": command}, "time": {"start": time.time()}, **more}
        self.put(id, json.dumps({"type": "tool", "tool": "bash", "callID": id, "state": state}))


@pytest.fixture
def session(tmp_path):
    made = Session(tmp_path)
    with closing(made.database):
        yield made


def test_a_row_that_changes_in_place_gives_one_call_and_one_result(session):
    kinds = []
    for status, more in ("pending", {}), ("running", {}), ("running", {"title": "t"}), ("completed", {"output": "x"}):
        session.command("c1", status, **more)
        kinds.append([type(event) for event in session.reader.poll() if isinstance(event, Call | Result)])

    assert kinds == [[], [Call], [], [Result]]
    assert session.reader.poll(final=True) == []


def test_calls_survive_checkpoints_and_their_own_deletion_and_are_kept_scrubbed(session):
    trace = Trace()
    for number in range(12):
        session.command(f"c{number:02}", "running", f"echo {SECRET} {'x' * 9000}")
        if number % 3 == 1:
            session.database.execute(f"PRAGMA wal_checkpoint({'TRUNCATE' if number % 2 else 'PASSIVE'})")
        trace.extend(session.reader.poll())
        assert len(trace.calls) == number + 1
    session.database.execute("DELETE FROM part")
    trace.extend(session.reader.poll(final=True))

    assert len(trace.calls) == 12 and not trace.unreadable
    assert SECRET not in str(trace.events) + (session.copies / "opencode.jsonl").read_text()
    with open_log(session.copies) as log:
        assert Trace(log.events).calls == trace.calls


def test_a_database_that_becomes_a_link_is_not_followed(session, tmp_path):
    session.reader.poll()
    with closing((other := Session(tmp_path / "other")).database):
        other.command("c1", "running")
    session.database.close()
    session.path.unlink()
    session.path.symlink_to(other.path)

    trace = Trace(session.reader.poll(final=True))

    assert not trace.calls and trace.unreadable
    assert [path.name for path in other.path.parent.iterdir()] == ["opencode.db"]


@pytest.mark.parametrize(
    "damage",
    [
        "INSERT INTO part VALUES ('p', 'msg_1', 'ses_1', 2, 2, '{\"type\": \"tool\", \"sta')",
        "INSERT INTO part VALUES ('p', 'msg_1', 'ses_1', 2, 2, '{\"type\": \"tool\"}')",
        "DROP TABLE part",
        """DROP TABLE session; CREATE VIEW session AS WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n + 1
           FROM endless) SELECT n id, n parent_id, n version, n time_created FROM endless""",
    ],
    ids=["cut-off", "misshapen", "no-table", "endless-view"],
)
def test_a_damaged_database_is_unreadable(session, damage):
    session.database.executescript(damage)

    assert Trace(session.reader.poll(final=True)).unreadable


def test_a_dump_cannot_write_files(tmp_path):
    (tmp_path / "dump.sql").write_text(f"ATTACH '{tmp_path}/made.db' AS made; CREATE TABLE made.t (x);")

    assert Trace(LogReader(OpenCodeDialect(), LogPlace(tmp_path, "", "dump.sql")).poll(final=True)).unreadable
    assert not (tmp_path / "made.db").exists()


def test_an_agent_file_that_names_tsqs_exports_reads_the_database(session):
    session.command("c1", "running")

    assert Trace(session.reader_of(".quorum/session-exports", "[0-9]*-ses_*.json").poll(final=True)).calls


@pytest.mark.parametrize(("seconds", "stands"), [(-5, False), (5, True)])
def test_a_retry_stands_only_until_the_model_answers(session, seconds, stands):
    session.command("c1", "running")
    retry = {"sessionID": "ses_1", "time": time.time() + seconds, "message": "Rate limit reached"}
    session.path.with_name(RETRIES).write_text(json.dumps({"retry": retry}) + "\n")

    failure = Trace(session.reader.poll(final=True)).last_failure

    assert (failure and failure.status) == (429 if stands else None)


@pytest.mark.needs("opencode")
async def test_an_export_equals_the_database_and_compat_reaches_the_request(enclosure, tmp_path):
    steps = [step("Bash", command="exit 3"), reply("It failed.")]
    compat = {"thinking_format": "zai", "max_tokens_field": "max_output"}
    async with rigged(enclosure, "opencode", steps, compat=compat) as rig:
        await rig.turn("Run it.")
    argv = ("sh", "-c", 'opencode export "$0" > export.json', rig.adapter.session)
    env = rig.adapter.environment(rig.adapter.headless("", 0))
    assert (await enclosure.run(argv, cwd=enclosure.workdir, env=env, timeout=120)).ok

    with open_log(enclosure.workdir / "export.json") as log:
        exported = Trace(log.events)
    assert (exported.prompts, exported.calls, exported.tokens) == (rig.trace.prompts, rig.trace.calls, rig.trace.tokens)
    assert [event.exit_code for event in exported.events if type(event) is Result] == [3]
    request = rig.script.requests[0]
    assert request["thinking"]["type"] == "enabled" and "max_output" in request and "max_tokens" not in request


@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"base_url": "https://openrouter.ai/api/v1"}, "openrouter"),
        ({"api": "openai-responses"}, "openai"),
        ({"provider": "openai"}, "quorum"),
        ({"base_url": "http://localhost:11434/v1"}, "quorum"),
        ({"auth": "bedrock-bearer"}, "amazon-bedrock"),
    ],
)
async def test_the_real_provider_is_named_so_that_its_catalogue_applies(open_enclosure, fields, name):
    endpoint = Endpoint(fields.get("api", "openai-chat"), "http://gateway.invalid/v1", SECRET)
    settings = configuration(make_adapter(open_enclosure, "opencode", endpoint=endpoint, **fields).seat)

    assert settings["model"] == settings["small_model"] == f"{name}/some-model"
    assert SECRET not in json.dumps(settings)


@pytest.mark.parametrize(("words", "fetched"), [("{ tool }", True), ("type { Plugin }", False)])
async def test_the_sdk_is_fetched_only_for_a_plugin_that_imports_it(open_enclosure, tmp_path, words, fetched):
    plugin, folder = skills_only_plugin(tmp_path), open_enclosure.home / ".config/opencode"
    (plugin / ".opencode/plugin").mkdir(parents=True)
    (plugin / ".opencode/plugin/tools.ts").write_text(f'import {words} from "@opencode-ai/plugin";\n')

    await make_adapter(open_enclosure, "opencode", plugin=plugin).provision()

    assert (folder / "node_modules").exists() != fetched
    assert (folder / "plugins/tools.ts").resolve().is_relative_to(folder) == fetched
