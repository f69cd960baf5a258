"""Run folders, and the verdicts in them."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.sandbox import layout

if TYPE_CHECKING:
    from quorum_engine.contracts.verdict import Verdict

VERDICT_SCHEMA = 1
MAX_JSON_BYTES = 512 << 20


def allocate(parent: Path, prefix: str) -> Path:
    """Makes a new private folder named `prefix`, the time and a nonce."""
    stamp = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
    prefix = prefix.replace("/", "_").encode()[:200].decode(errors="ignore")
    while True:
        folder = parent / f"{prefix}-{stamp}-{os.urandom(2).hex()}"
        try:
            folder.mkdir(mode=0o700)
        except FileExistsError:
            continue
        return folder


def regrades(run_dir: Path) -> list[Path]:
    """The folders of a run's finished regrades, oldest first."""
    try:
        names = sorted(os.listdir(f"{run_dir}/{layout.REGRADES}"))
    except OSError:
        return []
    return [folder for name in names if ((folder := run_dir / layout.REGRADES / name) / layout.VERDICT).is_file()]


def verdict_path(run_dir: Path) -> Path:
    """The newest verdict: the last regrade's, else the original."""
    return (regrades(run_dir) or [run_dir])[-1] / layout.VERDICT


def read_json(path: Path) -> Any:
    try:
        with open(path, "rb", buffering=0) as file:
            if os.fstat(file.fileno()).st_size > MAX_JSON_BYTES:
                raise ConfigError(f"{path}: is larger than {MAX_JSON_BYTES >> 20} MiB")
            return orjson.loads(file.read().decode("utf-8-sig"))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from error
    except ValueError as error:
        raise ConfigError(f"{path}: not JSON: {error}") from error


def read_verdict(run_dir: Path, *, original: bool = False) -> "Verdict | None":
    """The newest verdict or the `original`, or None while there is none. Raises ConfigError for a malformed one."""
    from pydantic import ValidationError

    from quorum_engine.contracts.verdict import Verdict

    if not (path := run_dir / layout.VERDICT if original else verdict_path(run_dir)).is_file():
        return None
    try:
        verdict = Verdict.model_validate(read_json(path))
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(f"{path}: {'.'.join(map(str, first['loc'])) or 'top level'}: {first['msg']}") from error
    if verdict.schema_ > VERDICT_SCHEMA:
        raise ConfigError(f"{path}: schema {verdict.schema_} comes from a newer quorum; upgrade to read it")
    return verdict
