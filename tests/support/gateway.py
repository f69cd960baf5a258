"""A gateway, a scripted model, a hand-written provider and a client, all on loopback."""

import asyncio
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

import aiohttp
import orjson
from aiohttp import web
from yarl import URL

from quorum_engine.contracts.credential import Credential, Labels
from quorum_engine.contracts.run import Caps
from quorum_engine.gateway.gateway import Gateway
from quorum_engine.gateway.loopback import Loopback
from quorum_engine.gateway.scripted.model import ScriptedModel
from quorum_engine.gateway.scripted.neutral import Answer
from quorum_engine.gateway.sse import frame
from quorum_engine.gateway.tap import Route

MODELS = {
    "anthropic": "claude-opus-4-8",
    "openai-chat": "gpt-5.5",
    "openai-responses": "gpt-5.5",
    "gemini": "gemini-2.5-pro",
}
APIS = tuple(MODELS)
REAL_KEY = "sk-dummy/real-key-0123456789"
LABELS = Labels(
    model="z-ai/glm-5.2",
    provider="deep-infra",
    quantization="fp8",
    preset_id="11111111-1111-4111-8111-111111111111",
    preset_version_id="22222222-2222-4222-8222-222222222222",
    is_byok=False,
    catalog_as_of="2026-07-01",
)


@dataclass
class Wallet:
    """A purse with a budget. Like a batch's, it closes when a cost is unknown."""

    budget: float | None = None
    charges: list = field(default_factory=list)

    def charge(self, spender, charge):
        self.charges.append((spender, charge))

    def cut_short(self, spender, uncounted):
        """A budget goes by what was counted."""

    @property
    def exhausted(self):
        costs = [charge.usd for _, charge in self.charges]
        return self.budget is not None and (None in costs or sum(costs) >= self.budget)


@dataclass
class Seen:
    method: str
    path: str
    headers: object
    body: bytes


@dataclass
class Reply:
    status: int
    headers: object
    body: bytes


def inference(api, *, model=None, stream=True, tools=True):
    """The path, after the base URL, and the body of a small request."""
    model, schema = model or MODELS[api], {"type": "object"}
    if api == "gemini":
        body = {"contents": [{"role": "user", "parts": [{"text": "hi"}]}]}
        offered = [{"functionDeclarations": [{"name": "run"}]}]
        path = f"/v1beta/models/{model}:" + ("streamGenerateContent?alt=sse" if stream else "generateContent")
        return path, body | ({"tools": offered} if tools else {})
    messages = [{"role": "user", "content": "hi"}]
    path, body, tool = {
        "anthropic": ("/v1/messages", {"messages": messages}, {"name": "run", "input_schema": schema}),
        "openai-responses": ("/responses", {"input": messages}, {"type": "function", "name": "run"}),
        "openai-chat": (
            "/chat/completions",
            {"messages": messages, "stream_options": {"include_usage": True}},
            {"type": "function", "function": {"name": "run"}},
        ),
    }[api]
    return path, body | {"model": model, "stream": stream} | ({"tools": [tool]} if tools else {})


def key_header(api, key):
    name = {"anthropic": "x-api-key", "gemini": "x-goog-api-key"}.get(api)
    return {name: key} if name else {"Authorization": f"Bearer {key}"}


def streaming(*events, then=None):
    """A provider that sends these events or raw bytes, and then awaits `then(request)`."""

    async def respond(request):
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
        await response.prepare(request)
        for event in events:
            await response.write(event if isinstance(event, bytes) else frame(event))
            await asyncio.sleep(0)
        if then:
            await then(request)
        return response

    return respond


def answering(body=b"{}", status=200, headers=None):
    async def respond(request):
        data = body if isinstance(body, bytes) else orjson.dumps(body)
        return web.Response(status=status, body=data, headers={"Content-Type": "application/json", **(headers or {})})

    return respond


async def forever(request):
    await asyncio.Event().wait()


class Rig:
    def __init__(self, client, operator_env):
        self.client = client
        self.gateway = Gateway(operator_env)
        self.model = ScriptedModel()
        self.seen = []
        self.changes = 0
        self.servers = []

    async def provider(self, respond):
        """The URL of a server that notes each request in `seen`."""

        async def handle(request):
            self.seen.append(Seen(request.method, request.raw_path, request.headers, await request.content.read()))
            return await respond(request)

        self.servers.append(Loopback(handle))
        return await self.servers[-1].url()

    async def tap(self, api, base_url, key=REAL_KEY, *, caps=None, purse=None, spender="agent", **fields):
        credential = Credential(**{"model": MODELS[api], **fields}, harnesses=("any",), api=api, base_url=base_url)
        return await self.gateway.open(
            Route(credential, key), caps=caps or Caps(), purse=purse or Wallet(), spender=spender, on_change=self._count
        )

    async def mocked(self, api, respond, **options):
        return await self.tap(api, await self.provider(respond), **options)

    async def scripted(self, api, answer=None, **options):
        script = await self.model.enrol_responder(lambda request: answer or Answer("Hello."), api=api)
        return await self.tap(api, script.url, script.key, **options), script

    def post(self, tap, **options):
        api = tap.route.credential.api
        path, body = inference(api, **options)
        return self.client.post(tap.url + path, json=body, headers=key_header(api, tap.token))

    async def ask(self, tap, **options):
        async with self.post(tap, **options) as response:
            return Reply(response.status, response.headers, await response.read())

    async def send(self, tap, method, path, *, headers=None, **options):
        """The path goes out exactly as written."""
        url = URL(tap.url + path, encoded=True)
        headers = key_header(tap.route.credential.api, tap.token) | (headers or {})
        async with self.client.request(method, url, headers=headers, allow_redirects=False, **options) as response:
            return Reply(response.status, response.headers, await response.read())

    def _count(self):
        self.changes += 1


@asynccontextmanager
async def rigged(operator_env=None):
    async with aiohttp.ClientSession() as client:
        rig = Rig(client, operator_env or {})
        try:
            yield rig
        finally:
            for part in (rig.gateway, rig.model, *rig.servers):
                await part.close()
