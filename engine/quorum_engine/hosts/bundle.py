"""This copy of quorum, and the libraries that it needs, in the form in which they are sent to a host."""

import hashlib
import os
import platform
import sysconfig
import tarfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.metadata import Distribution, PackageNotFoundError, distribution, entry_points
from importlib.util import find_spec
from pathlib import Path

from quorum_engine.agents.registry import GROUP
from quorum_engine.hosts.archive import PIECE_BYTES
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.sandbox.beneath import walk_beneath

Files = dict[str, Path]
"""By their path in site-packages."""
_BUNDLED_LAB = ("scenarios", "coding_agents", "fixtures")
_NOT_SENT = ("__pycache__",)
_NOT_NEEDED = frozenset({*_NOT_SENT, "tests"})


@dataclass(frozen=True)
class Bundle:
    digest: str
    """Of all that is sent, so that an edited checkout is another build."""
    own: Files
    libraries_digest: str
    libraries: tuple[Distribution, ...]

    @property
    def pins(self) -> list[str]:
        return [f"{library.name}=={library.version}" for library in self.libraries]

    def library_files(self) -> Files:
        files = (file for library in self.libraries for file in library.files or ())
        kept = (file for file in files if file.parts[0] != ".." and _NOT_NEEDED.isdisjoint(file.parts))
        return {str(file): path for file in kept if (path := Path(file.locate())).is_file()}


@cache
def bundle() -> Bundle:
    """quorum and the packages that add agents to it are sent as they are, be they checkouts or installed."""
    entries = [entry for entry in entry_points(group=GROUP) if entry.dist]
    owners = {entry.dist.name: entry.dist for entry in entries if entry.dist}
    own: Files = {}
    for package in {"quorum_tui", *(entry.module.partition(".")[0] for entry in entries)}:
        own |= _package(package)
    for owner in owners.values():
        described = (file for file in owner.files or () if file.name in ("METADATA", "entry_points.txt"))
        own |= {str(file): Path(file.locate()) for file in described if file.parts[0].endswith(".dist-info")}
    own["quorum_engine/_data/credentials.yaml"] = bundled_root() / "credentials.yaml"
    for name in _BUNDLED_LAB:
        own |= _tree(bundled_root() / name, f"quorum_engine/_data/{name}")
    libraries = tuple(sorted(_needed_by(owners), key=lambda library: library.name))
    pinned = hashlib.sha256(" ".join(f"{one.name}=={one.version}" for one in libraries).encode()).hexdigest()[:16]
    return Bundle(_digest(own, pinned), own, pinned, libraries)


@cache
def engine_digest() -> str:
    """Of the code that decides a verdict."""
    return _digest({name: path for name, path in _package("quorum_engine").items() if "/_data/" not in name})


def runs_our_libraries(suffix: str, libc: str) -> bool:
    """Whether a Python with this extension suffix and C library can load what was installed here."""

    def numbers(text: str) -> list[int]:
        return [int(part) for part in text.split(".") if part.isdecimal()]

    return suffix == sysconfig.get_config_var("EXT_SUFFIX") and numbers(libc) >= numbers(platform.libc_ver()[1])


def tar_gz(files: Files) -> Iterator[tuple[bytes, float]]:
    """In pieces, each with the share of the whole that it completes."""
    squeezer, piece, done = zlib.compressobj(1, wbits=31), b"", 0
    total = sum(path.stat().st_size for path in files.values()) or 1
    for name, path in files.items():
        info, data = tarfile.TarInfo(name), path.read_bytes()
        info.size, info.mode, info.mtime = len(data), path.stat().st_mode & 0o777, 1 << 30
        piece += squeezer.compress(info.tobuf(tarfile.GNU_FORMAT) + data + bytes(-len(data) % tarfile.BLOCKSIZE))
        done += len(data)
        if len(piece) >= PIECE_BYTES:
            yield piece, done / total
            piece = b""
    yield piece + squeezer.compress(bytes(2 * tarfile.BLOCKSIZE)) + squeezer.flush(), 1


def _package(name: str) -> Files:
    spec = find_spec(name)
    assert spec is not None
    if folders := spec.submodule_search_locations:
        return {inside: path for folder in folders for inside, path in _tree(Path(folder), name).items()}
    return {Path(str(spec.origin)).name: Path(str(spec.origin))}


def _tree(folder: Path, prefix: str) -> Files:
    return {f"{prefix}/{name}": Path(entry) for name, entry in walk_beneath(folder, "", _NOT_SENT)}


def _digest(files: Files, salt: str = "") -> str:
    total = hashlib.sha256(salt.encode())
    for name in sorted(files):
        total.update(os.fsencode(name) + b"\0" + hashlib.sha256(files[name].read_bytes()).digest())
    return total.hexdigest()[:16]


def _needed_by(owners: dict[str, Distribution]) -> Iterator[Distribution]:
    from packaging.requirements import Requirement
    from packaging.utils import canonicalize_name

    pending = [(owner, "") for owner in owners.values()]
    seen = {(canonicalize_name(name), "") for name in owners}
    while pending:
        user, extra = pending.pop()
        for needed in map(Requirement, user.requires or ()):
            if needed.marker and not needed.marker.evaluate({"extra": extra}):
                continue
            name = canonicalize_name(needed.name)
            for fresh in sorted({(name, one) for one in ("", *needed.extras)} - seen):
                seen.add(fresh)
                try:
                    pending.append((library := distribution(name), fresh[1]))
                except PackageNotFoundError:
                    continue
                if not fresh[1]:
                    yield library
