import asyncio
import json
import os
import shlex
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import psutil
import pytest

from quorum_engine.campaign.history import load_state
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.store.targets import find_batch
from quorum_engine.trace.pricing import price
from tests.support.campaigns import WORKS
from tests.support.cli import quorum
from tests.support.labs import write
from tests.support.qa import report, scripted_qa
from tests.support.tools import ROOT, wait_until


def test_first_use_installs_quorum_and_shows_its_progress(box):
    assert box.first_use.returncode == 0, box.first_use.stderr
    assert "box is installing: sending libraries: 40%" in box.first_use.stderr
    assert "big-box" in box.first_use.stdout


def test_a_host_without_python_is_told_how_to_name_one(ssh_lab, site, home):
    bare = site.box("bare", f"SetEnv HOME={site.board()}")
    site.introduce(home, bare=bare.port)
    ssh_lab.hosts(bare={"python": "python2.1"})
    assert "hosts.bare.python in quorum.yaml" in ssh_lab.quorum("hosts").stdout
    bare.vanish()


def test_eight_runs_share_two_sessions_as_a_user_who_cannot_see_the_lab(ssh_lab, site):
    lab = ssh_lab
    blind = f'[ "$(id -u)" != 0 ] && ! ls "{lab.root}" && ! ls {ROOT}/engine && ! ls "$QUORUM_REPO_ROOT/.env"\n'
    write(lab.root, {".env": "SECRET=1\n", ".gitignore": "bulk/\n", "bulk/data": "x"})
    lab.scenario(files={"setup.sh": f'{blind}[ $? = 0 ] && [ ! -e "$QUORUM_REPO_ROOT/bulk" ]\n'})
    lab.agent(f"ls {site.depot}/parcels/*/* || {{ {lab.WAITS}; {WORKS}; }}")
    with lab.begin("--host", "box", "--repeat", 8) as engine:
        wait_until(lambda: len(lab.began()) == 8)
        lab.go()
        assert engine.wait(60) == 0
    parcels = {path: path.stat().st_ino for path in site.depot.glob("parcels/*/*")}
    (closed := site.board()).chmod(0o700)
    again = lab.run_all("--host", "box", "--out-root", closed / "results")
    assert (again.returncode, again.stderr) == (0, "")
    assert {path: path.stat().st_ino for path in site.depot.glob("parcels/*/*")} == parcels


def test_a_credentials_limit_holds_across_hosts(ssh_lab, provider):
    lab = ssh_lab
    lab.credentials(one={"max_concurrency": 1, "base_url": provider.url})
    lab.scenario()
    lab.agent(f'mkdir "$BOARD/turn" && sleep 0.2 && rmdir "$BOARD/turn" && {WORKS}')
    lab.hosts(box={"slots": 4}, local={"slots": 4})
    assert lab.run_all("--credentials", "one", "--repeat", 4, env={"KEY": "dummy-key"}).returncode == 0


@pytest.fixture
def provider():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.keys.append(self.headers["x-api-key"])
            self.rfile.read(int(self.headers["content-length"]))
            reply = {"type": "message", "model": "claude-opus-4-8", "content": [], "stop_reason": "end_turn"}
            body = json.dumps(reply | {"usage": {"input_tokens": 200_000, "output_tokens": 0}}).encode()
            self.send_response(200)
            self.send_header("content-type", "application/json")
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.keys, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def asks(times):
    """A command that calls the model, with no pause between the calls."""
    program = f"""
from os import environ
from urllib.request import Request, urlopen
url, headers = environ["ANTHROPIC_BASE_URL"] + "/v1/messages", {{"x-api-key": environ["ANTHROPIC_API_KEY"]}}
for _ in range({times}):
    urlopen(Request(url, b'{{"model": "claude-opus-4-8"}}', headers)).read()
"""
    return f"/usr/bin/python3 -c {shlex.quote(program)}"


def test_a_key_travels_in_memory_only_or_stays_on_the_host(ssh_lab, site, box, provider, monkeypatch):
    lab, key = ssh_lab, "dummy-key-from-the-laptop"
    monkeypatch.setenv("HOST_KEY", key)
    lab.credentials(one={"api_key_env": "HOST_KEY", "base_url": provider.url})
    lab.scenario()
    lab.agent(f"env; {asks(1)}; {lab.WAITS}; {WORKS}")
    with lab.begin("--host", "box", "--credentials", "one") as engine:
        wait_until(lab.began)
        for folder, folders, names in os.walk(site.depot):
            folders[:] = set(folders) - {"libraries", "builds"}
            assert not any(key.encode() in open(f"{folder}/{name}", "rb").read() for name in names)  # noqa: SIM115
        for process in box.processes():
            with suppress(psutil.Error):
                assert key not in str((process.cmdline(), process.environ()))
        lab.go()
        assert engine.wait(60) == 0
    lab.hosts(box={"keys": "host"})
    assert lab.run_all("--credentials", "one").returncode == 0
    assert provider.keys == [key, "key-that-stays-on-the-host"]


def test_a_response_that_empties_a_lease_does_not_cut_a_run_while_the_budget_has_more(ssh_lab, relay, provider):
    lab, relay.delay = ssh_lab, 0.03
    lab.credentials(one={"base_url": provider.url})
    lab.scenario()
    lab.agent(f"{asks(2)} && {WORKS}")
    words = ("--host", "far", "--credentials", "one", "--budget-usd", 1.5, "--repeat", 2, "--jobs", 1)
    lab.run_all(*words, env={"KEY": "dummy-key"})
    (run,) = lab.state.runs.values()
    assert (run.outcome.final, run.spending.usd, lab.statuses()) == ("pass", 2, ["pass", "skipped"])


async def test_a_judge_that_the_budget_cut_is_asked_again_on_the_host_within_the_new_budget(ssh_lab, tmp_path):
    async with scripted_qa(tmp_path) as qa:
        qa.write_lab(logged=False, command=["sh"])
        qa.judge = [Answer("Hm."), report("pass", "pass", cite=["file:a.txt"])]

        async def run(*words):
            await asyncio.to_thread(quorum, *words, cwd=qa.lab, env=qa.env)
            return load_state(find_batch(None, qa.lab / "results"))

        start = ("run-all", "--coding-agents", "stub", "--grader-credential", "qa", "--host", "box")
        (whole,) = (await run(*start)).runs.values()
        qa.user_requests, qa.judge_requests = [], []
        last = price(qa.credential.model, qa.script.sent[-1].tokens).usd
        (cut,) = (await run(*start, "--budget-usd", whole.spending.usd - 1.1 * last)).runs.values()
        assert (cut.outcome.cause, len(qa.judge_requests)) == ("budget", 1)
        state = await run("resume", "--budget-usd", 1)
        assert (state.tally["pass"], list(state.runs), len(qa.user_requests), state.leased) == (1, [cut.id], 2, {})
        assert state.spent_usd > cut.spending.usd


def test_a_host_that_forbids_forwarding_is_told_what_to_allow(ssh_lab, site, home):
    strict = site.box("strict", "AllowStreamLocalForwarding no")
    site.introduce(home, strict=strict.port)
    assert "needs AllowStreamLocalForwarding" in ssh_lab.quorum("hosts", "strict").stdout
    strict.vanish()


def test_an_agent_that_only_this_machine_has_is_unavailable_on_the_host(ssh_lab, tmp_path):
    tool = write(tmp_path / "bin", {"only-here": "#!/bin/sh\n"}) / "only-here"
    tool.chmod(0o755)
    ssh_lab.scenario()
    config = {"name": "stub", "runtime_family": "command", "command": ["only-here"]}
    write(ssh_lab.root, {"coding_agents/stub.yaml": json.dumps(config)})
    done = ssh_lab.run_all("--host", "box", env={"PATH": f"{tool.parent}:{os.environ['PATH']}"})
    assert done.returncode == 2
    assert "on box, only-here is not installed" in done.stdout


@pytest.mark.needs("claude")
def test_a_laptop_without_the_cli_rehearses_it_on_the_host_and_sees_its_screen(ssh_lab, monkeypatch):
    lab = ssh_lab
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    where = ("--lab", bundled_root(), "--results-root", lab.results, "--host", "box")
    chosen = ("00-quorum-smoke-hello-world", "--coding-agent", "claude", "--rehearse", "--driver", "qa")
    with lab.background("run", *chosen, *where) as engine:
        (run,) = lab.wait_for(lambda state: state.runs).runs.values()
        wait_until((lab.results / run.id / "screen.txt").exists)
        assert not (lab.results / run.id / "coding-agent-workdir").exists()
        assert engine.wait(120) == 0
    provenance = lab.verdict(run)["provenance"]
    assert (provenance["host"], "Claude Code" in provenance["agent_cli_version"]) == ("big-box", True)


@pytest.mark.parametrize("way", ["--host", "--on"])
def test_an_agent_whose_script_does_not_travel_is_unavailable_and_not_graded(ssh_lab, way):
    ssh_lab.scenario()
    config = {"name": "stub", "runtime_family": "command", "command": ["sh", "dist/stub.sh"]}
    write(ssh_lab.root, {"coding_agents/stub.yaml": json.dumps(config), "dist/stub.sh": WORKS, ".gitignore": "dist/"})
    done = ssh_lab.run_all(way, "box")
    assert "stub.sh is missing" in " ".join((done.stdout + done.stderr).split())
    assert (done.returncode, list(ssh_lab.results.glob("*/verdict.json"))) == (2, [])


@pytest.mark.parametrize("way", ["--host", "--on"])
def test_an_agent_that_is_shown_the_hosts_home_sees_no_lab_in_it(ssh_lab, site, way):
    ssh_lab.scenario()
    ssh_lab.agent(f"[ -e {site.home}/.profile ] && ! find {site.depot} -name checks.sh | grep . && {WORKS}")
    write(ssh_lab.root, {"quorum.yaml": json.dumps({"sandbox": {"expose": ["~"]}})})
    assert ssh_lab.run_all(way, "box").returncode == 0


def test_a_run_in_flight_is_not_written_off_because_its_lab_can_no_longer_travel(ssh_lab):
    lab = ssh_lab
    lab.scenario()
    lab.agent(f"{lab.WAITS}; {WORKS}")
    with lab.begin("--host", "box") as engine:
        wait_until(lab.began)
        engine.kill()
    with open(lab.root / "huge", "wb") as huge:
        huge.truncate(9 << 30)
    lab.quorum("stop")
    assert lab.causes() == ["host-lost"]
    (lab.root / "huge").unlink()
    lab.go()
    wait_until(lambda: lab.quorum("resume").returncode == 0)
    assert (lab.causes(), len(lab.began())) == (["pass"], 1)

    journal = lab.batch / "journal.jsonl"  # as if the engine had died just after storing the results
    journal.write_text("".join(line for line in journal.read_text().splitlines(True) if '"collected"' not in line))
    assert (lab.causes(), lab.quorum("resume").returncode, lab.causes()) == (["host-lost"], 0, ["pass"])


def test_a_run_that_comes_home_in_part_stays_on_the_host_and_is_not_checked_again(ssh_lab, site):
    lab, deep = ssh_lab, "/".join(["d" * 200] * 9)
    lab.scenario(post=f"command-succeeds 'test -e {deep}/a.txt'")
    lab.agent(f"mkdir -p {deep} && touch {deep}/a.txt")
    far_down = lab.root.parent.joinpath(*["r" * 200] * 12)  # with the agent's folders, longer than a path may be
    assert lab.run_all("--host", "box", "--out-root", far_down).returncode == 0
    (run,) = (path.parent for path in far_down.glob("*/verdict.json"))
    assert (site.depot / "runs" / run.name / "coding-agent-workdir" / deep / "a.txt").exists()
    again = lab.quorum("regrade", run.name, "--results-root", far_down)
    assert "from its host in part" in " ".join((again.stdout + again.stderr).split())
