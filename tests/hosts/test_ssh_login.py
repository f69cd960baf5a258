import json
import shutil
import socket
import subprocess

import pytest

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.hosts.ssh_login import log_in
from quorum_engine.hosts.wire import LinkDown
from tests.support.boxes import USER, free_port, new_key
from tests.support.labs import write
from tests.support.tools import until


async def whoami(name):
    async with await log_in(name, 10) as connection:
        return (await connection.run("echo $USER@$(uname -n)")).stdout.decode().strip()


def configure(home, text):
    with open(home / ".ssh/config", "a") as config:
        config.write(text)


@pytest.mark.parametrize("known", ["unknown", "changed"])
def test_a_key_that_is_not_trusted_is_refused_with_its_remedy_and_nothing_is_made(ssh_lab, home, box, known):
    other = f"[127.0.0.1]:{box.port} {new_key(home / 'other')}\n"
    (home / ".ssh/known_hosts").write_text(other if known == "changed" else "")
    ssh_lab.scenario()
    ssh_lab.agent()
    done = ssh_lab.run_all("--host", "local", "--host", "box")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, ssh_lab.results.exists()) == (64, False)
    assert "`ssh box`" in line
    assert ("CHANGED" in line and f"ssh-keygen -R '[127.0.0.1]:{box.port}'" in line) == (known == "changed")


@pytest.mark.parametrize(
    "laxity", ["StrictHostKeyChecking no", "UserKnownHostsFile none", "UserKnownHostsFile /dev/null"]
)
async def test_no_setting_turns_verification_off(ssh_lab, home, laxity):
    (home / ".ssh/known_hosts").unlink()
    configure(home, f" {laxity}\n")
    with pytest.raises(ConfigError, match="its host key is not in"):
        await whoami("box")


async def test_proxy_jump_works_and_the_jump_hosts_key_is_verified_too(ssh_lab, site, home, relay):
    configure(home, "Host box\n ProxyJump far\n")
    assert await whoami("box") == f"{USER}@big-box"
    known = home / ".ssh/known_hosts"
    known.write_text("".join(line for line in known.read_text().splitlines(True) if f":{relay.port} " not in line))
    with pytest.raises(ConfigError, match="host far: its host key is not in"):
        await whoami("box")


@pytest.mark.needs("ssh-agent", "ssh-add")
async def test_a_key_that_only_the_ssh_agent_has_logs_in(ssh_lab, site, home, box, monkeypatch):
    (home / ".ssh/config").write_text("IdentityFile ~/.ssh/missing\n")
    address = f"{USER}@127.0.0.1:{box.port}"
    with pytest.raises(ConfigError, match="accepted none of your keys"):
        await whoami(address)
    monkeypatch.setenv("SSH_AUTH_SOCK", str(agent_socket := site.board() / "agent"))
    with subprocess.Popen(["ssh-agent", "-D", "-a", agent_socket], stdout=subprocess.DEVNULL) as agent:
        try:
            await until(agent_socket.exists)
            subprocess.run(["ssh-add", "-q", site.key], check=True)
            assert await whoami(address) == f"{USER}@big-box"
        finally:
            agent.terminate()


async def test_a_closed_port_is_worth_trying_again(home):
    with pytest.raises(LinkDown):
        await log_in(f"127.0.0.1:{free_port()}", 10)


@pytest.mark.parametrize("name", ["", "-oProxyCommand=x", "a b", "box:0", "box:70000", "box:x", "me@"])
async def test_what_is_no_host_name_is_refused(home, name):
    with pytest.raises(ConfigError, match="user@host:port"):
        await log_in(name, 10)


def test_hosts_reports_each_host_and_fails_if_one_does_not_answer(ssh_lab, site, home):
    site.introduce(home, gone=free_port())
    ssh_lab.agent()
    ssh_lab.hosts(box={"slots": 3}, gone={}, local={})
    bundled_agents_left_out = {"env": {"PATH": "/usr/bin:/bin"}}
    done = ssh_lab.quorum("hosts", "--json", **bundled_agents_left_out)
    there, gone, here = json.loads(done.stdout)["hosts"]
    assert (done.returncode, gone["reachable"], here["node"]) == (1, False, socket.gethostname())
    assert (there["node"], there["slots"], there["version"], there["problem"]) == ("big-box", 3, here["version"], None)
    assert "stub" in there["agents"] and there["load"] >= 0


@pytest.mark.parametrize("way", ["--host", "--on"])
def test_a_first_try_needs_only_an_address_a_usual_key_and_a_script_in_the_lab(ssh_lab, site, home, box, way):
    (home / ".ssh/config").unlink()
    shutil.copy(site.key, home / ".ssh/id_ed25519")
    ssh_lab.scenario()
    config = {"name": "stub", "runtime_family": "command", "command": ["python3", "./stub.py"]}
    script = "open('a.txt', 'w').close()\n"
    write(ssh_lab.root, {"coding_agents/stub.yaml": json.dumps(config), "stub.py": script})
    assert ssh_lab.run_all(way, f"{USER}@127.0.0.1:{box.port}").returncode == 0
    assert ssh_lab.causes() == ["pass"]


async def test_a_key_file_that_cannot_be_used_is_passed_over_as_ssh_does(ssh_lab, home):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "passphrase", "-f", home / ".ssh/locked"], check=True)
    configure(home, "Host *\n IdentityFile ~/.ssh/locked\n IdentityFile ~/.ssh/missing\n")
    assert await whoami("box") == f"{USER}@big-box"
