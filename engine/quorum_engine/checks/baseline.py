"""baseline-manifest.json: the exact files that a scenario starts from."""

import hashlib
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from quorum_engine.checks.deadline import LARGEST_FILE
from quorum_engine.checks.json_file import load_json
from quorum_engine.contracts.base import Authored
from quorum_engine.sandbox.beneath import open_beneath

FILE = "baseline-manifest.json"


class Roles(Authored):
    spec: str
    plan: str


class FrozenFile(Authored):
    path: str
    mode: Literal["100644", "100755"]
    sha256: str = Field(pattern=r"^[0-9a-f]{64}$")


class Baseline(Authored):
    schema_version: Literal[1]
    roles: Roles
    files: tuple[FrozenFile, ...]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        paths = [file.path for file in self.files]
        for path in paths:
            if {"", ".", ".."} & set(path.split("/")) or re.search(r"^[A-Za-z]:|[\\\0]", path):
                raise ValueError(f"{path!r} is not a plain relative path")
        if paths != sorted(set(paths)):
            raise ValueError("the paths must be sorted and unique")
        if unlisted := {self.roles.spec, self.roles.plan}.difference(paths):
            raise ValueError(f"{min(unlisted)} has a role but is not among the files")
        return self


def load_baseline(scenario_dir: Path) -> Baseline:
    """Raises ValueError."""
    return load_json(scenario_dir / FILE, Baseline)


def differences(baseline: Baseline, root: Path, ignored: str | None = None, umask: int = 0) -> Iterator[str]:
    """How the tree departs from the baseline, leaving out a top-level .git and whatever is named `ignored`."""
    expected = {file.path: file for file in baseline.files}
    pending = [""]
    while pending:
        folder = pending.pop()
        with os.scandir(root / folder) as listing:
            entries = sorted((entry for entry in listing if entry.name != ignored), key=lambda entry: entry.name)
        for entry in entries:
            path = folder + entry.name
            if entry.is_dir(follow_symlinks=False):
                pending += [] if path == ".git" else [f"{path}/"]
            elif path not in expected:
                yield f"{path} is not in the baseline"
            elif problem := _problem(expected.pop(path), root, entry.stat(follow_symlinks=False), umask):
                yield f"{path} {problem}"
    yield from (f"{path} is missing" for path in expected)


def _problem(file: FrozenFile, root: Path, status: os.stat_result, umask: int) -> str | None:
    if not stat.S_ISREG(status.st_mode):
        return "is not a regular file"
    if (status.st_mode ^ int(file.mode, 8)) & ~umask:
        return f"has mode {status.st_mode:o}, not {file.mode}"
    if status.st_size > LARGEST_FILE:
        return f"is larger than {LARGEST_FILE >> 20} MiB"
    with open_beneath(root, file.path) as opened:
        digest = hashlib.sha256(opened.read(status.st_size)).hexdigest()
    return None if digest == file.sha256 else "has other content"
