"""Finds adapters through the `quorum.agents` entry points, and imports only the one that is asked for."""

import os
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path, PurePath
from string import Template

from quorum_engine.agents.adapter import Adapter
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace.dialect import Dialect, LogPlace

GROUP = "quorum.agents"


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {entry.name: entry for entry in entry_points(group=GROUP)}


def families() -> list[str]:
    return sorted(_entry_points())


@cache
def adapter_class(family: str) -> type[Adapter]:
    entry = _entry_points().get(family)
    if entry is None:
        raise ConfigError(f"the agent family {family!r} is not supported; use one of {', '.join(families())}")
    try:
        found = entry.load()
    except (ImportError, AttributeError) as error:
        raise ConfigError(f"the adapter of the agent family {family!r} cannot be loaded: {error}") from error
    if not (isinstance(found, type) and issubclass(found, Adapter)):
        raise ConfigError(f"the entry point of the agent family {family!r} is not an Adapter: {entry.value}")
    return found


def dialect_class(normalizer: str) -> type[Dialect]:
    dialect = adapter_class(normalizer).dialect
    if dialect is None:
        raise ConfigError(f"the agent family {normalizer!r} has no log format of its own")
    return dialect


def log_place(
    config: AgentConfig, home: Path, copy_to: Path | None, scrubber: Scrubber | None
) -> tuple[Dialect | None, LogPlace]:
    """A new parser for the agent's logs, if it has any, and where they appear. Raises ConfigError."""
    dialect = dialect_class(config.normalizer) if config.normalizer else adapter_class(config.runtime_family).dialect
    place = LogPlace(home, _log_folder(config, home), config.session_log_glob, copy_to, scrubber)
    return dialect() if dialect else None, place


def _log_folder(config: AgentConfig, home: Path) -> str:
    written = config.session_log_dir or "."
    if written == "~" or written.startswith("~/"):
        written = f"$QUORUM_AGENT_HOME{written[1:]}"
    folder = PurePath(os.path.normpath(home / Template(written).safe_substitute(QUORUM_AGENT_HOME=home)))
    if not folder.is_relative_to(home):
        raise ConfigError(f"{config.name}.yaml: session_log_dir: {written!r} is not inside $QUORUM_AGENT_HOME")
    return "/".join(folder.relative_to(home).parts)
