"""What a confined process may see, and the interface of the things that enforce it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol

import quorum_engine
from quorum_engine.sandbox import environ
from quorum_engine.sandbox.toolchain import toolchain_paths

DEPOT = ".quorum"
"""In the home of a machine that serves as a host: the labs and runs of other machines."""


@dataclass(frozen=True)
class View:
    """An allow-list. Where paths nest, the innermost decides; `hidden` wins a tie."""

    readable: frozenset[Path] = frozenset()
    writable: frozenset[Path] = frozenset()
    hidden: frozenset[Path] = frozenset()
    own_network: bool = False
    """Nothing but a loopback of its own, where the sandbox can give that."""
    aliases: tuple[Path, ...] = ()
    """Unseen paths that lead to the run's folder, where the sandbox can arrange that."""

    def showing(self, paths: Iterable[Path]) -> "View":
        return replace(self, readable=self.readable.union(paths))

    def shows(self, path: Path) -> bool:
        for candidate in (path, *path.parents):
            if candidate in self.hidden:
                return False
            if candidate in self.readable or candidate in self.writable:
                return True
        return False


class Sandbox(Protocol):
    name: str
    wrappers: int
    """How many of its own processes stand between the one started and the program."""
    has_yard: bool
    """Whether it shows the yard in place of the run's folder."""

    def wrap(self, argv: Sequence[str], cwd: Path, run_dir: Path, view: View) -> list[str]: ...


class NoSandbox:
    name = "none"
    wrappers = 0
    has_yard = False

    def wrap(self, argv: Sequence[str], cwd: Path, run_dir: Path, view: View) -> list[str]:
        return list(argv)


def host_view(
    environment: Mapping[str, str],
    *,
    private: Iterable[Path] = (),
    readable: Iterable[Path] = (),
    writable: Iterable[Path] = (),
) -> View:
    """The toolchain and whatever else is named, less labs, results, sockets and every installed copy of quorum."""
    home = Path(environment.get("HOME") or Path.home())
    tools = toolchain_paths(environment, home)
    shown = View(frozenset({*tools, *readable}), frozenset(writable))
    copies = [copy for tool in tools for pattern in _INSTALLED_COPIES for copy in tool.glob(pattern)]
    secret = {*private, *copies, Path(quorum_engine.__file__).parent, environ.socket_dir(), *_system_secrets()}
    secret.add(home / DEPOT)
    if home not in {*readable, *writable}:
        secret.add(home)
    real = {path.resolve() for path in secret if os.path.exists(path)} - {Path("/")}
    # A folder that is reached through a link is mounted under the link's name, so its secrets are hidden there too.
    aliases = {
        mount / path.relative_to(target)
        for mount in shown.readable | shown.writable
        if (target := mount.resolve()) != mount and mount.parent != Path("/")
        for path in real
        if path.is_relative_to(target)
    }
    return replace(shown, hidden=frozenset(real | aliases))


_INSTALLED_COPIES = tuple(
    f"{prefix}python3*/*-packages/quorum_engine"
    for prefix in ("", "lib/", "local/lib/", "versions/*/lib/", "envs/*/lib/", "quorum/lib/")
)


def _system_secrets() -> list[Path]:
    """What root may read in /etc although other users may not: password hashes, private keys."""
    found = []
    for folder, folders, files in os.walk("/etc") if os.geteuid() == 0 else ():
        for name in (*folders, *files):
            status = os.lstat(path := os.path.join(folder, name))
            if not status.st_mode & 0o004 and status.st_size:
                found.append(Path(path))
    return found
