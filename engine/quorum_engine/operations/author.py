"""Starts a lab or a scenario. Nothing that exists is overwritten."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.bundled import bundled_root
from quorum_engine.lab.text_file import read_text

SMOKE = "00-quorum-smoke-hello-world"

_TEMPLATES = Path(__file__).with_name("templates")
_NAME = re.compile(r"\w[\w.+-]{0,99}")
_NEVER_COMMITTED = {"/results/": "results/run/verdict.json", "/.env": ".env"}
"""A pattern for .gitignore, and a path that shows whether the file already has its effect."""


def init_lab(root: Path) -> list[Path]:
    """Adds what a lab lacks, and returns what it made or extended."""
    from quorum_engine.lab.schemas import schema_files

    smoke = Path("scenarios", SMOKE)
    parts = {
        smoke: _files(bundled_root() / smoke),
        Path("quorum.yaml"): {Path(): (_TEMPLATES / "lab" / "quorum.yaml").read_bytes()},
        Path("schemas"): {Path(name): text.encode() for name, text in schema_files().items()},
    }
    with _writing():
        root.mkdir(parents=True, exist_ok=True)
        ignored = _keep_out_of_git(root / ".gitignore")
        return [
            _write(root / part, files) for part, files in parts.items() if not os.path.lexists(root / part)
        ] + ignored


def _keep_out_of_git(path: Path) -> list[Path]:
    from pathspec import GitIgnoreSpec

    text = read_text(path) if path.exists() else ""
    try:
        ignored = GitIgnoreSpec.from_lines(text.split("\n"))
    except (ValueError, re.error):  # git passes over a malformed pattern
        ignored = GitIgnoreSpec.from_lines([])
    lacking = [pattern for pattern, sample in _NEVER_COMMITTED.items() if not ignored.match_file(sample)]
    if not lacking:
        return []
    with path.open("a", encoding="utf-8") as file:
        file.write(("\n" if text and not text.endswith("\n") else "") + "".join(f"{line}\n" for line in lacking))
    return [path]


def new_scenarios(scenarios_root: Path, name: str, kind: str, count: int | None = None) -> list[Path]:
    """Working examples of a kind, `story` or `task`. With a count they are NAME_001 and on, after any that exist."""
    if Path(name).parent.resolve() == scenarios_root and "/" in name:
        name = Path(name).name
    if not _NAME.fullmatch(name):
        raise ConfigError(f"{name!r} cannot name a scenario; use up to 100 letters, digits and _ . + -")
    with _writing():
        scenarios_root.mkdir(parents=True, exist_ok=True)
        taken = {entry.casefold(): entry for entry in os.listdir(scenarios_root)}
        if count is None and name.casefold() in taken:
            raise ConfigError(f"{scenarios_root / taken[name.casefold()]}: exists already")
        names = [name] if count is None else _numbered(name, count, list(taken))
        template = _files(_TEMPLATES / kind)
        return [
            _write(
                scenarios_root / one, {path: data.replace(b"@NAME@", one.encode()) for path, data in template.items()}
            )
            for one in names
        ]


def _numbered(name: str, count: int, taken: list[str]) -> list[str]:
    matches = map(re.compile(re.escape(name.casefold()) + r"_([0-9]+)").fullmatch, taken)
    last = max((int(match[1]) for match in matches if match), default=0)
    return [f"{name}_{number:03}" for number in range(last + 1, last + count + 1)]


def _files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()}


def _write(target: Path, files: dict[Path, bytes]) -> Path:
    for relative, data in files.items():
        path = target / relative
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o777 if data.startswith(b"#!") else 0o666, exist_ok=False)
        path.write_bytes(data)
    return target


@contextmanager
def _writing() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{error.filename or 'the lab'}: cannot be written: {error.strerror}") from None
