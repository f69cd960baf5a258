import json
import signal
import socket
import subprocess

import aiohttp
import psutil
import pytest
from yarl import URL

from tests.support.cli import COMMAND, quorum
from tests.support.dashboard import serving
from tests.support.sample_batch import sample_batch
from tests.support.stored_batch import store


async def fetch(url, method="GET", **headers):
    async with aiohttp.request(method, url, headers=headers) as response:
        return response.status, await response.text(), response.headers


async def test_nothing_is_served_without_the_token():
    client = sample_batch()
    async with serving(client) as url:
        token, run = url.query["token"], url.origin() / "run" % {"id": client.runs["cache", "codex", 0]}
        for refused in (url.origin(), run, *(url.with_query(token=wrong) for wrong in ("", token[:-1], token + "é"))):
            assert (await fetch(refused))[:2] == (403, "")
        assert (await fetch(url, Host="localhost.example"))[:2] == (403, "")
        assert "The fix was never tested." in (await fetch(run % {"token": token}))[1]


async def test_it_only_reads_and_only_its_own_runs():
    client = sample_batch()
    async with serving(client) as url:
        status, _, headers = await fetch(url)
        assert (status, headers["Cache-Control"], headers["Referrer-Policy"]) == (200, "no-store", "no-referrer")
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert (await fetch(url, "POST"))[0] == 405
        assert (await fetch(url.with_path("/run", keep_query=True) % {"id": "../batches"}))[0] == 404
        assert (await fetch(url % {"have": 1}))[0] == 204
    assert client.sent == []


async def test_the_command_listens_on_loopback_and_ends_cleanly(tmp_path):
    store(sample_batch(), tmp_path / "results")
    cells = [{"scenario": name, "agent": "claude", "eligible": True} for name in ("cache", "never-run")]
    (tmp_path / "grid.json").write_text(json.dumps({"cells": cells}))
    args = ["dashboard", "--root", tmp_path, "--port", "0", "--manifest", tmp_path / "grid.json"]
    with subprocess.Popen([*COMMAND, *args], stdout=subprocess.PIPE, text=True) as process:
        try:
            url = URL(process.stdout.readline().strip())
            assert [one.laddr for one in psutil.Process(process.pid).net_connections()] == [("127.0.0.1", url.port)]
            assert "<b>claude</b> never-run</p>" in (await fetch(url))[1]
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


@pytest.mark.parametrize("mistake", ["port", "manifest"])
def test_a_mistake_ends_with_one_line(tmp_path, mistake):
    batch_dir = store(sample_batch(), tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        value = taken.getsockname()[1] if mistake == "port" else batch_dir / "batch.json"
        done = quorum("dashboard", batch_dir, f"--{mistake}", value)
    assert (done.returncode, done.stderr.count("\n"), mistake in done.stderr) == (64, 1, True)
