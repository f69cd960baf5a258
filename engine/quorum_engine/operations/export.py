"""Bundles of results that can be shared: evidence only, no secret, and a checksum for every file."""

import hashlib
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from quorum_engine.agents.registry import adapter_class, log_place
from quorum_engine.campaign.history import load_state
from quorum_engine.campaign.listing import RESULTS
from quorum_engine.contracts.clock import iso
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.verdict import Verdict
from quorum_engine.lab.lab import Lab
from quorum_engine.runner.logins import secrets_in
from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import open_beneath, read_beneath, walk_beneath
from quorum_engine.store import targets
from quorum_engine.store.files import pretty, private, write_atomic
from quorum_engine.store.runs import read_json, read_verdict
from quorum_engine.store.scrub import ScrubbedStream, Scrubber, secrets_among
from quorum_engine.store.targets import JOURNAL

BUNDLE_VERSION = 1
_LEFT_OUT = layout.REPLACEABLE | {".git", ".env", layout.YARD, layout.TMP}
_KEY_FILES = ("*env", ".*/*env", ".*/*/*env", ".*/auth.json", ".*/*/auth.json", ".*/*cred*.json", ".*/credentials/*")
"""Where TSQ leaves keys and logins in a run's home."""


def export(source: Path, out: Path, lab: Lab, plugin_revision: str | None = None) -> dict[str, Any]:
    """Writes the bundle and returns its manifest. `plugin_revision` stands in for runs that recorded none."""
    runs, batches = _find(source)
    if not runs:
        raise ConfigError(f"{source}: there is no finished run here")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise ConfigError(f"{out}: already exists; name a new folder")
    if any(out.resolve().is_relative_to(run) for run in runs):
        raise ConfigError(f"{out}: lies inside a run that is being exported")
    scrubber, root = Scrubber(_known_secrets(lab, runs)), out / targets.BUNDLE_RUNS
    try:
        out.mkdir(mode=0o700, parents=True, exist_ok=True)
        manifest = {
            "schema_version": BUNDLE_VERSION,
            "created_at": iso(time.time()),
            "runs": [_export_run(run, root / run.name, lab, scrubber, plugin_revision) for run in runs],
            "batches": [_export_batch(batch, root / targets.BATCHES / batch.name, scrubber) for batch in batches],
        }
        write_atomic(out / targets.BUNDLE_MANIFEST, pretty(manifest))
    except (OSError, ConfigError) as error:
        shutil.rmtree(root, ignore_errors=True)
        raise ConfigError(f"cannot export to {out}: {error}") from error
    return manifest


def verify(bundle: Path) -> list[str]:
    """How a bundle differs from its manifest."""
    path, root = bundle / targets.BUNDLE_MANIFEST, bundle / targets.BUNDLE_RUNS
    manifest = read_json(path)
    try:
        folders = {run["run_id"]: run["files"] for run in manifest["runs"]}
        folders |= {f"{targets.BATCHES}/{batch['id']}": batch["files"] for batch in manifest["batches"]}
        expected = {f"{folder}/{name}": digest for folder, files in folders.items() for name, digest in files.items()}
    except (KeyError, TypeError, AttributeError) as error:
        raise ConfigError(f"{path}: not the manifest of a bundle: {error}") from error
    problems = []
    for name, _ in walk_beneath(root):
        with open_beneath(root, name) as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        if (wanted := expected.pop(name, None)) != digest:
            problems.append(f"{name} {'was changed' if wanted else 'is not in the manifest'}")
    return sorted([*problems, *(f"{name} is missing" for name in expected)])


def raw_logs(run_dir: Path, verdict: Verdict, lab: Lab) -> dict[str, str]:
    """The session logs that only a TSQ run's home holds: where each belongs in the run's folder, and where it is."""
    if (run_dir / layout.RAW_SESSIONS).exists() or verdict.provenance.quorum_version:
        return {}
    folders = {".quorum/session-exports", ".hermes/sessions-export", ".serf/exports"}
    with suppress(ConfigError):
        folders.add(log_place(lab.agent(verdict.coding_agent or ""), run_dir / layout.HOME, None, None)[1].folder)
    return {
        f"{layout.RAW_SESSIONS}{name.removeprefix(folder)}": name
        for folder in (f"{layout.HOME}/{folder}" for folder in folders if folder)
        for name, _ in walk_beneath(run_dir, folder, {"auth.json"})
        if name.endswith((".json", ".jsonl"))
    }


def copy_scrubbed(root: Path, name: str, target: Path, scrubber: Scrubber) -> str:
    """Returns the copy's SHA-256."""
    target.parent.mkdir(parents=True, exist_ok=True)
    stream, digest = ScrubbedStream(scrubber), hashlib.sha256()
    with open_beneath(root, name) as source, open(target, "wb", opener=private) as copy:
        while True:
            block = source.read(1 << 20)
            clean = stream.feed(block) if block else stream.finish()
            digest.update(clean)
            copy.write(clean)
            if not block:
                return digest.hexdigest()


def home_secrets(run_dir: Path) -> Iterator[str]:
    home = run_dir / layout.HOME
    for path in (path for pattern in _KEY_FILES for path in home.glob(pattern)):
        yield from secrets_in(read_beneath(home, path.relative_to(home), 1 << 20) or b"")


def _find(source: Path) -> tuple[list[Path], list[Path]]:
    source = source.resolve()
    if (source / layout.VERDICT).is_file():
        return [source], []
    if targets.is_batch(source):
        runs, batches = [targets.runs_root(source) / run_id for run_id in load_state(source).runs], [source]
    else:
        roots = [source] if targets.finished_runs(source) else sorted(source.glob("*"))
        runs = [run for root in roots for run in targets.finished_runs(root)]
        batches = [batch for root in roots for batch in targets.batches(root)]
    return [run for run in runs if (run / layout.VERDICT).is_file()], batches


def _known_secrets(lab: Lab, runs: list[Path]) -> Iterator[str]:
    operator = lab.environment
    yield from secrets_among(operator)
    yield from (operator.get(credential.api_key_env or "", "").strip() for credential in lab.credentials.values())
    for agent in map(lab.agent, lab.agent_names()):
        for credential in lab.credentials.values():
            with suppress(ConfigError, OSError):
                for login in adapter_class(agent.runtime_family).access(agent, credential, operator).logins:
                    yield from secrets_in(login.source.read_bytes())
    for run in runs:
        yield from home_secrets(run)


def _export_run(run: Path, target: Path, lab: Lab, scrubber: Scrubber, revision: str | None) -> dict[str, Any]:
    verdict = read_verdict(run)
    assert verdict is not None
    files = raw_logs(run, verdict, lab)
    for entry in run.iterdir():
        if entry.name != layout.HOME and entry.name not in _LEFT_OUT and not entry.is_symlink():
            names = [entry.name] if entry.is_file() else [name for name, _ in walk_beneath(run, entry.name, _LEFT_OUT)]
            files |= {name: name for name in names if not name.startswith(f"{layout.QA}/context/")}
    unreadable = [name for name in sorted(files) if not os.access(run / files[name], os.R_OK)]
    files = {name: source for name, source in files.items() if name not in unreadable}
    return {
        "run_id": run.name,
        "unreadable": list(map(_text, unreadable)),
        **verdict.model_dump(include={"scenario", "coding_agent", "credential", "os", "final", "started_at", "mode"}),
        "superpowers_rev": verdict.provenance.superpowers_rev or revision,
        "files": {
            _text(name): copy_scrubbed(run, files[name], target / _text(name), scrubber) for name in sorted(files)
        },
    }


def _export_batch(batch: Path, target: Path, scrubber: Scrubber) -> dict[str, Any]:
    """The plan and the snapshot stay behind: they hold checks, solutions and hidden tests."""
    names = [name for name in (targets.BATCH_FILE, RESULTS, JOURNAL, layout.CREDENTIALS) if (batch / name).is_file()]
    return {"id": batch.name, "files": {name: copy_scrubbed(batch, name, target / name, scrubber) for name in names}}


def _text(name: str) -> str:
    return name.encode(errors="backslashreplace").decode()
