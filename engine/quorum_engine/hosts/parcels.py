"""The folders that runs read, packed once, and named by their content so that each travels to a host once."""

import asyncio
import hashlib
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping
from fnmatch import fnmatch
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar, cast

from quorum_engine.contracts.base import Shape
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.hosts import Parcel
from quorum_engine.contracts.run import LabFiles, RunSpec
from quorum_engine.contracts.scenario import Scenario
from quorum_engine.hosts.archive import PIECE_BYTES, Packer, unpack

S = TypeVar("S", bound=Shape)
MAX_PARCEL_BYTES = 2 << 30
_PARTS = ("scenarios", "coding_agents", "coding-agents", "fixtures", "setup-helpers")
_STAYS_HERE = (".git", ".env", ".env.*", ".venv", "__pycache__")


class Parcels:
    def __init__(self, lab: LabFiles, results: Path) -> None:
        self._lab = lab
        self._results = results
        linked = (path for name in _PARTS if (path := lab.root / name).is_symlink() and path.is_dir())
        self._live = tuple(filter(None, dict.fromkeys([lab.root, lab.agents, *linked])))
        """The folders that are in no snapshot."""
        self._packed: dict[Path, asyncio.Task[Parcel]] = {}

    async def of_lab(self) -> tuple[Parcel, ...]:
        return await self._of(self._live)

    async def of_run(self, spec: RunSpec) -> tuple[Parcel, ...]:
        plugin = spec.arm.plugin.path if spec.arm.plugin else None
        return (*await self.of_lab(), *await self._of([spec.scenario.path, plugin, *self._lab.fixtures]))

    async def copy_lab(self, into: Path) -> dict[Path, Path]:
        """Where each of the lab's folders is below `into`, holding just what would travel."""
        places = {}
        for number, parcel in enumerate(await self.of_lab()):
            (copy := into / str(number) / parcel.origin.name).mkdir(parents=True)
            with open(Path(self._shelf.name, parcel.digest), "rb") as file:
                await asyncio.to_thread(unpack, file, copy)
            places[parcel.origin] = copy
        return places

    def archive(self, digest: str) -> Iterator[bytes]:
        with open(Path(self._shelf.name, digest), "rb") as file:
            yield from iter(partial(file.read, PIECE_BYTES), b"")

    def close(self) -> None:
        if "_shelf" in vars(self):
            self._shelf.cleanup()

    @cached_property
    def _shelf(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="quorum-parcels-", ignore_cleanup_errors=True)

    async def _of(self, folders: Iterable[Path | None]) -> tuple[Parcel, ...]:
        found = []
        for folder in filter(None, folders):
            if folder not in self._packed:
                self._packed[folder] = asyncio.create_task(asyncio.to_thread(self._pack, folder, self._shelf.name))
            found.append(await asyncio.shield(self._packed[folder]))
        return tuple(found)

    def _pack(self, folder: Path, shelf: str) -> Parcel:
        packer = Packer(folder, skip=self._staying(folder) if folder in self._live else lambda _: False, timeless=True)
        total = hashlib.sha256(os.fsencode(folder.name))
        with tempfile.NamedTemporaryFile(dir=shelf, delete=False) as file:
            for piece in packer:
                total.update(piece)
                file.write(piece)
                if file.tell() > MAX_PARCEL_BYTES:
                    size = f"more than {MAX_PARCEL_BYTES >> 30} GiB would travel to each host"
                    raise ConfigError(f"{folder}: {size}; name what runs do not need in its .gitignore")
        if packer.left_out:
            raise ConfigError(f"{folder / packer.left_out[0]}: it is too large or unreadable, so it cannot travel")
        digest = total.hexdigest()[:32]
        os.replace(file.name, Path(shelf, digest))
        return Parcel(origin=folder, digest=digest)

    def _staying(self, folder: Path) -> Callable[[str], bool]:
        """Keys, results, hidden files at the top and whatever .gitignore names do not leave this machine.

        Any folder can stand as a lab, even a home. Of one that is not just a lab, only a lab's usual parts do.
        """
        from pathspec import GitIgnoreSpec

        rules = folder / ".gitignore"
        ignored = GitIgnoreSpec.from_lines(
            rules.read_text("utf-8-sig", "replace").splitlines() if rules.is_file() else ()
        )

        is_mixed = folder == self._lab.root and (
            Path.home().is_relative_to(folder) or not (folder / "scenarios").is_dir()
        )

        real, keys = folder.resolve(), Path(os.path.realpath(self._lab.root / ".env"))

        def stays(name: str) -> bool:
            path = folder / name
            if name.startswith(".") or (is_mixed and "/" not in name and name.casefold() not in _PARTS):
                return True
            if real / name == keys:  # .env is a link to it
                return True
            if name == "results" or path == self._results or any(fnmatch(path.name, one) for one in _STAYS_HERE):
                return True
            is_folder = path.is_dir()
            return ignored.match_file(name + "/" * is_folder) or (is_folder and _holds_results(path))

        return stays


def _holds_results(folder: Path) -> bool:
    return any(folder.glob("batches/batch-*"))


def relocate(shape: S, places: Mapping[Path, Path]) -> S:
    """The same shape, with each path that lies in a folder of `places` naming the copy instead, if the copy has it."""
    innermost_first = sorted(((f"{old}/", f"{new}/") for old, new in places.items()), reverse=True)

    def moved(value: Any) -> Any:
        if isinstance(value, Scenario):  # its texts are the same everywhere
            return value.model_copy(update={"path": moved(value.path)})
        if isinstance(value, Shape):
            return value.model_copy(update={key: new for key, old in value if (new := moved(old)) != old})
        if isinstance(value, dict):
            return {key: moved(one) for key, one in value.items()}
        if type(value) is tuple:
            return tuple(map(moved, value))
        if isinstance(value, str | Path) and (text := str(value)).startswith("/"):
            for old, new in innermost_first:
                if f"{text}/".startswith(old) and os.path.lexists(copy := (new + text[len(old) :]).rstrip("/")):
                    return type(value)(copy)
        return value

    return cast(S, moved(shape))
