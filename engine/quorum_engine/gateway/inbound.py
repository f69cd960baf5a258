"""Reads a client's request, for the gateway and the scripted model alike."""

import asyncio
import zlib

import orjson
from aiohttp import web

from quorum_engine.contracts.credential import Api
from quorum_engine.gateway.documents import Json, parse
from quorum_engine.gateway.wires.registry import WIRES

KEY_HEADERS = ("x-api-key", "authorization", "x-goog-api-key", "api-key")
MAX_BODY = 128 * 2**20
BIG_BODY = 2**20


class Refusal(Exception):
    """The request goes no further."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status

    def response(self, api: Api) -> web.Response:
        return json_response(WIRES[api][0].error_body(self.status, f"quorum: {self}"), self.status)


def json_response(document: object, status: int = 200) -> web.Response:
    return web.Response(status=status, body=orjson.dumps(document), content_type="application/json")


def keys_in(request: web.BaseRequest) -> dict[str, str]:
    """Each place that holds a key, with the key."""
    places = {name: request.headers.get(name, "") for name in KEY_HEADERS} | {"?key": request.query.get("key", "")}
    return {place: value.split()[-1] for place, value in places.items() if value.strip()}


def request_line(request: web.BaseRequest) -> str:
    return f"{request.method} {request.path}"


async def read_body(request: web.BaseRequest) -> bytes:
    """As it was sent, compressed or not."""
    body = bytearray()
    async for chunk in request.content.iter_any():
        body += chunk
        _check_size(len(body))
    return bytes(body)


async def read_document(request: web.BaseRequest, body: bytes) -> Json:
    encoding = request.headers.get("content-encoding", "identity").strip().lower()
    if encoding == "identity" and len(body) < BIG_BODY:
        return _document(body, encoding)
    return await asyncio.to_thread(_document, body, encoding)


def _document(body: bytes, encoding: str) -> Json:
    if encoding in ("gzip", "deflate"):
        try:
            body = zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, MAX_BODY + 1)
        except zlib.error:
            raise Refusal(400, f"the request is not valid {encoding}") from None
        _check_size(len(body))
    elif encoding != "identity":
        raise Refusal(415, "a request may be compressed with gzip or deflate only")
    document = parse(body)
    if not isinstance(document, dict):
        raise Refusal(400, "the request is not a JSON object")
    return document


def _check_size(size: int) -> None:
    if size > MAX_BODY:
        raise Refusal(413, f"a request may hold at most {MAX_BODY // 2**20} MiB")
