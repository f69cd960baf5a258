"""The only module that reads the process environment."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

LOCALE = ("CI", "LANG", "LC_ALL", "LC_CTYPE", "NO_COLOR", "TERM", "TZ")
NETWORK = (
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"),
)


def operator() -> dict[str, str]:
    """The environment that quorum was started with. It holds keys, so a child gets only a `pick` of it."""
    return dict(os.environ)


def get(name: str) -> str | None:
    return os.environ.get(name) or None


def ignore_pydantic_plugins() -> None:
    """Looking for them reads every installed package's metadata, and one that is found sees all that is validated."""
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")


def pick(environment: Mapping[str, str], names: Iterable[str]) -> dict[str, str]:
    return {name: environment[name] for name in names if environment.get(name)}


def search_path(environment: Mapping[str, str]) -> str:
    """PATH without relative entries, which would resolve inside an agent's workdir."""
    return os.pathsep.join(filter(os.path.isabs, environment.get("PATH", os.defpath).split(os.pathsep)))


def socket_dir() -> Path:
    """Where control sockets live: a short path that is the same in every login of this user."""
    return Path(f"/tmp/quorum-{os.getuid()}")
