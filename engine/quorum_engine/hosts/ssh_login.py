"""Opens an SSH connection as ~/.ssh/config says, except that host keys are verified whatever it says."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncssh

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.hosts.wire import LinkDown

CONNECT_SECONDS = 30
_MOST_JUMPS = 8
_ADDRESS = re.compile(
    r"(?:ssh://)?(?:(?P<user>\S+)@)?(?:\[(?P<six>[\w:.%]+)\]|(?P<host>\w[^\s:/@]*))(?::(?P<port>[0-9]{1,5}))?"
)


@dataclass
class _Trust:
    """The known-hosts files, and what they said of the host."""

    files: list[Path]
    entry: str = ""
    is_known: bool = False

    def __call__(self, host: str, address: str, port: int | None) -> Any:
        known = asyncssh.read_known_hosts([str(file) for file in self.files if file.is_file()])
        found = known.match(host, address, port)
        self.entry, self.is_known = f"[{host}]:{port}" if port else host, any(found)
        return found


async def log_in(name: str, keepalive: float, via: Sequence[str] = (), depth: int = 0) -> asyncssh.SSHClientConnection:
    """Raises ConfigError for what will not mend itself, and LinkDown for the rest."""
    where = _parse(name)
    options = _options(name, where)
    jumps = list(via) or (options.tunnel.split(",") if isinstance(options.tunnel, str) else [])
    if depth > _MOST_JUMPS:
        raise ConfigError(f"host {name}: its ProxyJump settings go round in circles")
    tunnel = await log_in(jumps[-1].strip(), keepalive, jumps[:-1], depth + 1) if jumps else None
    try:
        connection = await _connect(name, where | _keys(options), _trust(options), keepalive, tunnel)
    except BaseException:
        if tunnel:
            tunnel.abort()
        raise
    if tunnel:
        connection.set_tunnel(tunnel)
    return connection


async def _connect(
    name: str, where: dict[str, Any], trust: _Trust, keepalive: float, tunnel: asyncssh.SSHClientConnection | None
) -> asyncssh.SSHClientConnection:
    try:
        return await asyncssh.connect(
            **where,
            tunnel=tunnel,
            known_hosts=trust,
            agent_forwarding=False,
            x11_forwarding=False,
            request_pty=False,
            encoding=None,
            keepalive_interval=keepalive,
            keepalive_count_max=3,
            connect_timeout=CONNECT_SECONDS,
        )
    except (asyncssh.HostKeyNotVerifiable, asyncssh.KeyExchangeFailed) as error:
        if isinstance(error, asyncssh.KeyExchangeFailed) and "host key" not in error.reason:
            raise ConfigError(f"host {name}: {error.reason}") from error
        raise ConfigError(_distrust(name, trust)) from error
    except asyncssh.PermissionDenied as error:
        remedy = f"make `{_command(name)}` work without a prompt, for example with `ssh-add`"
        raise ConfigError(f"host {name}: it accepted none of your keys; {remedy}") from error
    except TimeoutError as error:
        raise LinkDown(f"no answer within {CONNECT_SECONDS} s") from error
    except (OSError, asyncssh.Error) as error:
        raise LinkDown(str(error)) from error
    except ValueError as error:
        raise ConfigError(f"host {name}: {error}") from error


def _parse(name: str) -> dict[str, Any]:
    found = _ADDRESS.fullmatch(name)
    if not found or not 0 < int(found["port"] or 1) < 1 << 16:
        raise ConfigError(f"host {name!r}: give a name from ~/.ssh/config, or user@host:port")
    port = int(found["port"]) if found["port"] else ()
    return {"host": found["host"] or found["six"], "port": port, "username": found["user"] or ()}


def _options(name: str, where: dict[str, Any]) -> asyncssh.SSHClientConnectionOptions:
    try:
        return asyncssh.SSHClientConnectionOptions(config=(), client_keys=None, **where)
    except (ValueError, OSError) as error:
        raise ConfigError(f"host {name}: ~/.ssh/config: {error}") from error


def _keys(options: asyncssh.SSHClientConnectionOptions) -> dict[str, Any]:
    """ssh passes over an `IdentityFile` that does not exist, where asyncssh would give up."""
    named: Any = options.config.get("IdentityFile") or []
    present = [file for file in named if os.path.exists(os.path.expanduser(file))]
    return {} if present == named else {"client_keys": present, "ignore_encrypted": True}


def _trust(options: asyncssh.SSHClientConnectionOptions) -> _Trust:
    own: Any = options.config.get("UserKnownHostsFile") or ["~/.ssh/known_hosts"]
    common: Any = options.config.get("GlobalKnownHostsFile") or ["/etc/ssh/ssh_known_hosts"]
    return _Trust([Path(file).expanduser() for file in (*own, *common)])


def _distrust(name: str, trust: _Trust) -> str:
    accept = f"run `{_command(name)}` once, and accept the key if its fingerprint is the host's"
    if not trust.is_known:
        return f"host {name}: its host key is not in {trust.files[0]}; {accept}"
    return (
        f"host {name}: its host key has CHANGED, so another machine may be answering for it. If you know why, "
        f"run `ssh-keygen -R '{trust.entry}' -f {trust.files[0]}`, then {accept}"
    )


def _command(name: str) -> str:
    return f"ssh ssh://{name}" if ":" in name and not name.startswith("ssh://") else f"ssh {name}"
