"""SSH hosts on loopback: a real sshd each, whose unprivileged user can see neither the checkout nor a test's lab.

Each sshd has mount, process and host-name namespaces of its own, and its user exists only there. So nothing is
added to this machine, and ending the sshd ends everything on the host, as a power cut would.
"""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psutil

from tests.support.tools import ROOT, TOOLS, wait_until

SSHD = "/usr/sbin/sshd"
USER, UID = "tester", 64123


def obstacle():
    if not (os.path.exists(SSHD) and shutil.which("ssh-keygen") and shutil.which("bwrap")):
        return "openssh-server and bubblewrap are not both installed"
    if os.environ.get("QUORUM_TEST_NETWORK") != "loopback":
        return "sshd runs only on a loopback network: use scripts/isolated"
    return "only root can log an unprivileged user in" if os.geteuid() else None


def new_key(path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
    return " ".join(Path(f"{path}.pub").read_text().split()[:2])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


class Site:
    """What the hosts share, as those of a cluster do: the user's home, and a folder that tests can reach too."""

    def __init__(self):
        self.root = Path(tempfile.mkdtemp(prefix="quorum-site-", dir="/tmp"))
        self.root.chmod(0o755)
        self.home, self.key = self.root / "home", self.root / "user-key"
        self.depot = self.home / ".quorum"
        self.boxes = []
        (self.root / "authorized").write_text(new_key(self.key) + "\n")
        self.host_key = new_key(self.root / "host-key")
        accounts = Path("/etc/passwd").read_text() + f"{USER}:*:{UID}:{UID}::{self.home}:/bin/bash\n"
        (self.root / "passwd").write_text(accounts)
        self.home.mkdir()
        for name in ("tools", "bin"):
            (self.root / name).mkdir()
        claude = os.path.relpath((TOOLS / "bin/claude").resolve(), TOOLS.resolve())
        (self.root / "bin/claude").symlink_to(self.root / "tools" / claude)
        exported = f"PATH={self.root}/bin:$PATH PIP_NO_INDEX=1 HOST_KEY=key-that-stays-on-the-host"
        (self.home / ".profile").write_text(f"echo Welcome.\nexport {exported}\n")
        for name in ("authorized", "passwd", "home/.profile"):
            (self.root / name).chmod(0o644)
        os.chown(self.home, UID, UID)

    def box(self, name, *options):
        self.boxes.append(Box(self, name, options))
        return self.boxes[-1]

    def board(self):
        board = Path(tempfile.mkdtemp(prefix="board-", dir=self.root))
        board.chmod(0o777)
        return board

    def introduce(self, home, **ports):
        """Writes the ~/.ssh of an operator who knows a host of each name."""
        (home / ".ssh").mkdir(parents=True, exist_ok=True)
        with open(home / ".ssh/config", "a") as config, open(home / ".ssh/known_hosts", "a") as known:
            for name, port in ports.items():
                config.write(
                    f"Host {name}\n HostName 127.0.0.1\n Port {port}\n User {USER}\n IdentityFile {self.key}\n"
                )
                known.write(f"[127.0.0.1]:{port} {self.host_key}\n")

    def close(self):
        for box in self.boxes:
            box.vanish()
        shutil.rmtree(self.root, ignore_errors=True)


class Box:
    def __init__(self, site, name, options):
        self.site, self.name, self.port = site, name, free_port()
        self._options = (
            *options,
            *("ListenAddress 127.0.0.1", "UsePAM no", "StrictModes no", "PidFile none", "MaxSessions 2"),
            *("PasswordAuthentication no", "KbdInteractiveAuthentication no", "LogLevel ERROR"),
            f"HostKey {site.root}/host-key",
            f"AuthorizedKeysFile {site.root}/authorized",
        )
        self.start()

    def start(self):
        root = self.site.root
        machine = [
            *("bwrap", "--dev-bind", "/", "/", "--die-with-parent", "--unshare-pid"),
            *("--unshare-uts", "--hostname", self.name, "--tmpfs", ROOT, "--perms", "1777", "--tmpfs", "/tmp"),
            *(
                "--bind",
                root,
                root,
                "--ro-bind-try",
                TOOLS,
                root / "tools",
                "--ro-bind",
                root / "passwd",
                "/etc/passwd",
            ),
            *("--tmpfs", "/run", "--dir", "/run/sshd", "--chdir", "/"),
            *("sh", "-c", 'mount -t proc proc /proc && exec "$@"', "sh"),  # a plain one, as a real machine has
        ]
        options = (word for option in self._options for word in ("-o", option))
        self._process = subprocess.Popen([*machine, SSHD, "-D", "-e", "-f", os.devnull, "-p", str(self.port), *options])
        wait_until(self._listens)

    def processes(self):
        return psutil.Process(self._process.pid).children(recursive=True)

    def vanish(self):
        if self._process.poll() is None:
            first = psutil.Process(self._process.pid).children()[0]
            first.kill()
            self._process.wait()

    def _listens(self):
        assert self._process.poll() is None, "sshd did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0
