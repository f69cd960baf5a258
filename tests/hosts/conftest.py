import fcntl
import json
import os
from contextlib import contextmanager

import pytest

from tests.support import boxes, ray_nodes
from tests.support.campaigns import StubLab
from tests.support.cli import quorum
from tests.support.labs import write
from tests.support.relay import Relay
from tests.support.tools import missing


class HostLab(StubLab):
    """Its board is where an SSH host's user can reach it."""

    WAITS = 'echo "$PWD" >> "$BOARD/began"; until [ -e "$BOARD/go" ]; do sleep 0.05; done'
    LEAVES_A_CHILD = 'setsid flock "$BOARD/child" sh -c \'touch "$BOARD/forked"; sleep 1000\' &'

    def __init__(self, folder, board=None):
        super().__init__(folder)
        self.board = board or self.board
        (self.board / "began").touch()
        (self.board / "began").chmod(0o666)
        self.host = "local"
        self.hosts()

    def hosts(self, **hosts):
        settings = {"sandbox": {"expose_writable": [str(self.board)]}, "time_limits": {"stop_grace": 1}}
        write(self.root, {"quorum.yaml": json.dumps(settings | {"hosts": hosts})})

    def quorum(self, *args, **options):
        done = super().quorum(*args, **options)
        print(done.stdout, done.stderr)
        return done

    def begin(self, *args):
        return self.background("run-all", "--coding-agents", "stub", *args)

    @contextmanager
    def background(self, *args):
        with super().background(*args) as process:
            try:
                yield process
            finally:
                os.set_blocking(process.stdout.fileno(), False)
                self.said = (process.stdout.buffer.read() or b"").decode()
                print(self.said)

    def go(self):
        (self.board / "go").touch()

    def began(self):
        return (self.board / "began").read_text().splitlines()

    def child_lives(self):
        with open(self.board / "child") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                return True
        return False

    def causes(self):
        return sorted(run.outcome.cause or run.outcome.final for run in self.state.runs.values())

    def close(self):
        self.go()
        super().close()


@pytest.fixture(scope="session")
def site():
    if reason := boxes.obstacle():
        missing(reason)
    made = boxes.Site()
    yield made
    made.close()


@pytest.fixture(scope="session")
def box(site, tmp_path_factory):
    """It has quorum installed, and `first_use` is the command that did that."""
    made, home = site.box("big-box"), tmp_path_factory.mktemp("first-use")
    site.introduce(home, box=made.port)
    made.first_use = quorum("hosts", "box", cwd=home, env={"HOME": str(home)})
    return made


@pytest.fixture(scope="session")
def cluster():
    if reason := ray_nodes.obstacle():
        missing(reason)
    made = ray_nodes.RayNodes()
    yield made
    made.close()


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home").mkdir()
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def ssh_lab(tmp_path, site, box, home):
    """A lab whose operator knows the host `box`."""
    site.introduce(home, box=box.port)
    lab = HostLab(tmp_path.resolve(), site.board())
    lab.host = "box"
    yield lab
    lab.close()


@pytest.fixture
def local_lab(tmp_path, sandbox):
    lab = HostLab(tmp_path.resolve())
    yield lab
    lab.close()


@pytest.fixture
def ray_lab(local_lab, cluster, monkeypatch):
    for name, value in cluster.environment.items():
        monkeypatch.setenv(name, value)
    local_lab.host = "ray"
    return local_lab


@pytest.fixture
def relay(site, box, home):
    """The way to the host `far`, which is `box`."""
    made = Relay(box.port)
    site.introduce(home, far=made.port)
    yield made
    made.close()
