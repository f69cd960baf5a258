"""Works out from PATH which folders hold the toolchain, without exposing what lies around them."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path

from quorum_engine.sandbox import environ
from quorum_engine.sandbox.user_tools import user_tool_paths

SYSTEM = ("/usr", "/etc", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32", "/nix/store", "/gnu/store", "/snap")
SYSTEM_MACOS = ("/System", "/Library", "/Applications/Xcode.app", "/private/etc", "/private/var/db")

# A folder that holds one of these is an installation of its own (venv, conda, Node, Python, pyenv, Homebrew, Go,
# JDK), so all of it is needed.
_PREFIX_MARKS = ("pyvenv.cfg", "conda-meta", "lib/node_modules", "lib/python3*", "shims", "Cellar", "pkg/tool", "jmods")
_PROCESSORS = Path("/sys/devices/system/cpu")
_UNDER_HOME = (".local/share/uv/python", ".local/share/uv/tools", ".rustup")
_CERTIFICATES = ("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS")


def toolchain_paths(environment: Mapping[str, str], home: Path) -> set[Path]:
    system = [Path(path) for path in (*SYSTEM, *SYSTEM_MACOS)]
    found = {*system, _PROCESSORS, Path("/etc/resolv.conf").resolve(), *(home / path for path in _UNDER_HOME)}
    found.update(map(Path, environ.pick(environment, (*_CERTIFICATES, "RUSTUP_HOME")).values()))
    found.update(user_tool_paths(home, environ.search_path(environment)))
    for entry in map(Path, dict.fromkeys(environ.search_path(environment).split(os.pathsep))):
        if not entry.is_dir() or home.is_relative_to(entry) or entry.resolve() in _DISTRIBUTION:
            continue
        for folder in {entry, entry.resolve()}:
            found.update(_around(folder, home))
        for target in _link_targets(entry):
            if not any(target.is_relative_to(path) for path in found):
                found.update(installation_of(target, home))
    return {path for path in found if path.is_absolute() and path.exists()}


_DISTRIBUTION = {Path(path) for path in ("/usr/bin", "/usr/sbin", "/bin", "/sbin")}


def toolchain_variables(environment: Mapping[str, str], home: Path) -> dict[str, str]:
    """What version managers need in order to find their installations from another HOME."""
    variables = environ.pick(environment, ("PYENV_VERSION", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN", "JAVA_HOME", "GOROOT"))
    if (home / ".rustup").is_dir():
        variables.setdefault("RUSTUP_HOME", str(home / ".rustup"))
    return variables


def installation_of(program: Path, home: Path) -> Iterator[Path]:
    """What must be visible for one program to run."""
    packages = [parent for parent in program.parents if parent.name == "node_modules"]
    if packages:
        yield packages[-1]
    elif program.parent.name == "bin" and program.parent.parent != home:
        yield from _around(program.parent, home)
    else:
        yield program


def _around(folder: Path, home: Path) -> Iterator[Path]:
    prefix = folder.parent
    yield folder
    if folder.name not in ("bin", "sbin", "shims") or home.is_relative_to(prefix):
        return
    if prefix != home / ".local" and any(any(prefix.glob(mark)) for mark in _PREFIX_MARKS):
        yield prefix
    else:
        yield from (prefix / "lib", prefix / "libexec")
    interpreter = folder / "python"
    if (prefix / "pyvenv.cfg").is_file() and interpreter.is_symlink():
        for base in {(folder / interpreter.readlink()).parent, interpreter.resolve().parent} - {folder}:
            yield from _around(base, home)


def _link_targets(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            links = [Path(entry) for entry in entries if entry.is_symlink() and entry.is_file()]
        return [step for link in links for step in (link.resolve(), *_steps(link))]
    except OSError:
        return []


def _steps(link: Path) -> Iterator[Path]:
    """Every name on the way to the program, each of which must exist in the sandbox too."""
    while link.is_symlink():
        link = Path(os.path.normpath(link.parent.resolve() / link.readlink()))
        yield link
