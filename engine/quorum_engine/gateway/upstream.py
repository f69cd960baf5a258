"""Connections to providers, by way of the operator's proxy and certificate settings."""

import asyncio
import ipaddress
import ssl
from collections.abc import Mapping
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
from yarl import URL

CONNECT_SECONDS = 30
FAILURES = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError, ValueError)


class Upstream:
    """It follows no redirect, keeps no cookie and adds no header."""

    def __init__(self, operator_env: Mapping[str, str]) -> None:
        self._env = operator_env
        self._tls: ssl.SSLContext | None = None
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0),
            timeout=aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
            max_field_size=2**16,
        )

    async def send(
        self, method: str, url: URL, headers: list[tuple[str, str]], body: bytes = b""
    ) -> aiohttp.ClientResponse:
        """Raises one of FAILURES. The response's body comes decompressed."""
        if url.scheme == "https" and self._tls is None:
            self._tls = await asyncio.to_thread(self._tls_context)
        return await self._session.request(
            method,
            url,
            headers=headers,
            data=aiohttp.BytesPayload(body) if body else None,
            allow_redirects=False,
            proxy=proxy_for(url, self._env),
            ssl=self._tls or True,
        )

    async def close(self) -> None:
        await self._session.close()

    def _tls_context(self) -> ssl.SSLContext:
        cafile, capath = self._env.get("SSL_CERT_FILE") or None, self._env.get("SSL_CERT_DIR") or None
        context = ssl.create_default_context(cafile=cafile, capath=capath)
        if extra := self._env.get("NODE_EXTRA_CA_CERTS"):
            context.load_verify_locations(extra)
        return context


def proxy_for(url: URL, env: Mapping[str, str]) -> str | None:
    def setting(name: str) -> str:
        return env.get(f"{name}_proxy") or env.get(f"{name.upper()}_PROXY") or ""

    proxy, host = setting(url.scheme), url.host or ""
    if not proxy or _is_loopback(host) or proxy_bypass_environment(f"{host}:{url.port}", {"no": setting("no")}):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def describe(error: BaseException) -> str:
    """Without the error's own text, which may hold a proxy's password."""
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return "its certificate is not trusted"
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return f"the proxy answered {error.status}"
    if isinstance(error, TimeoutError):
        return "it timed out"
    return (isinstance(error, OSError) and error.strerror) or type(error).__name__


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
