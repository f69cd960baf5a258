import asyncio
import gzip
import shutil
import ssl
import subprocess

import orjson
import pytest
from aiohttp import web
from yarl import URL

from quorum_engine.gateway import inbound
from quorum_engine.gateway.upstream import proxy_for
from tests.support.gateway import APIS, REAL_KEY, answering, inference, rigged, streaming
from tests.support.tools import until


@pytest.mark.parametrize("api", APIS)
async def test_only_the_key_is_changed(rig, api):
    reply = b'{ "anything" :1 }'
    tap = await rig.mocked(api, answering(reply, 418, {"X-Request-Id": "r1", "Set-Cookie": "a=b"}))
    path, body = inference(api)
    sent = orjson.dumps(body, option=orjson.OPT_INDENT_2)
    headers = {"Anthropic-Beta": "a,b", "User-Agent": "cli/1", "Content-Type": "application/json"}
    for _ in range(2):
        got = await rig.send(tap, "POST", path, data=sent, headers=headers)
    seen = rig.seen[-1]
    assert (got.status, got.body, got.headers["X-Request-Id"]) == (418, reply, "r1")
    assert (seen.path, seen.body) == (path, sent)
    assert headers.items() <= dict(seen.headers).items()
    assert "Cookie" not in seen.headers
    assert REAL_KEY in str(seen.headers) and tap.token not in str(seen.headers)


@pytest.mark.parametrize(
    ("api", "given", "expected"),
    [
        ("anthropic", "x-api-key", ("x-api-key", REAL_KEY)),
        ("anthropic", "authorization", ("authorization", f"Bearer {REAL_KEY}")),
        ("anthropic", "x-goog-api-key", ("x-api-key", REAL_KEY)),
        ("openai-chat", "x-api-key", ("authorization", f"Bearer {REAL_KEY}")),
        ("gemini", "query", ("x-goog-api-key", REAL_KEY)),
    ],
)
async def test_the_token_is_found_in_any_usual_place(rig, api, given, expected):
    tap = await rig.mocked(api, answering())
    path, body = inference(api)
    value = f"Bearer {tap.token}" if given == "authorization" else tap.token
    where = {"params": {"key": tap.token}} if given == "query" else {"headers": {given: value}}
    await rig.client.post(tap.url + path, json=body, **where)
    seen = rig.seen[0]
    assert [(name, seen.headers[name]) for name in inbound.KEY_HEADERS if name in seen.headers] == [expected]
    assert seen.path == path


@pytest.mark.parametrize(
    ("api", "suffix", "expected"),
    [
        ("anthropic", "/v1/", "/v1/messages"),
        ("anthropic", "/api/anthropic", "/api/anthropic/v1/messages"),
        ("gemini", "/v1beta", "/v1beta/models/gemini-2.5-pro:streamGenerateContent?alt=sse"),
        ("openai-chat", "/api/paas/v4/", "/api/paas/v4/chat/completions"),
        ("openai-responses", "/openai/v1", "/openai/v1/responses"),
    ],
)
async def test_base_urls(rig, api, suffix, expected):
    await rig.ask(await rig.tap(api, await rig.provider(answering()) + suffix))
    assert rig.seen[0].path == expected


@pytest.mark.parametrize(
    ("api", "method", "path"),
    [
        ("anthropic", "POST", "/v1/messages/batches"),
        ("anthropic", "GET", "/v1/organizations/api_keys"),
        ("anthropic", "GET", "/v1/models/../files"),
        ("anthropic", "GET", "/v1/models/%2e%2e/files"),
        ("anthropic", "GET", "/v1/models/a%2f..%2f..%2ffiles"),
        ("anthropic", "GET", "/v1/models/%252e%252e/files"),
        ("anthropic", "POST", "/v1/messages%0a"),
        ("anthropic", "DELETE", "/v1/models/x"),
        ("anthropic", "POST", "/v1/chat/completions"),
        ("openai-chat", "POST", "/embeddings"),
        ("openai-chat", "POST", "/files"),
        ("openai-responses", "GET", "/responses"),
        ("openai-responses", "GET", "/responses/resp_1"),
        ("gemini", "POST", "/v1beta/models/m:batchGenerateContent"),
        ("gemini", "POST", "/v1beta/cachedContents"),
    ],
)
async def test_nothing_unmetered_is_forwarded(rig, api, method, path):
    tap = await rig.mocked(api, answering())
    assert (await rig.send(tap, method, path, json={})).status == 404
    assert (rig.seen, tap.trouble) == ([], None)


async def test_websockets_and_background_responses_are_refused(rig):
    tap = await rig.mocked("openai-responses", answering())
    upgrade = {"Upgrade": "websocket", "Connection": "Upgrade"}
    assert (await rig.send(tap, "GET", "/models", headers=upgrade)).status == 404
    assert (await rig.send(tap, "POST", "/responses", json={"model": "gpt-5.5", "background": True})).status == 400
    assert rig.seen == []


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        (b"not json", "identity", 400),
        (b"[" * 5000, "identity", 400),
        (b"{}", "gzip", 400),
        (b"{}", "br", 415),
        (b" " * 20_000, "identity", 413),
        (gzip.compress(b" " * 20_000, mtime=0), "gzip", 413),
    ],
    ids=["text", "deep", "not-gzip", "brotli", "big", "bomb"],
)
async def test_a_request_that_cannot_be_read_is_not_sent(rig, monkeypatch, body, encoding, status):
    monkeypatch.setattr(inbound, "MAX_BODY", 10_000)
    tap = await rig.mocked("anthropic", answering())
    reply = await rig.send(tap, "POST", "/v1/messages", data=body, headers={"Content-Encoding": encoding})
    assert (reply.status, rig.seen) == (status, [])


async def test_a_lone_surrogate_is_the_providers_to_judge(rig):
    tap = await rig.mocked("anthropic", answering())
    await rig.send(tap, "POST", "/v1/messages", data=rb'{"model": "m", "system": "\ud83d"}')
    assert len(rig.seen) == 1


async def test_a_redirect_is_neither_followed_nor_passed_on(rig):
    elsewhere = await rig.provider(answering())
    tap = await rig.mocked("anthropic", answering(status=307, headers={"Location": f"{elsewhere}/v1/messages"}))
    reply = await rig.ask(tap)
    assert (reply.status, len(rig.seen), tap.trouble.cause) == (502, 1, "provider-error")
    assert "Location" not in reply.headers


async def test_an_echoed_key_never_reaches_the_agent(rig):
    key = REAL_KEY.encode()
    body = b'{"error": {"message": "bad key %s, or %s"}}' % (key, key.replace(b"/", rb"\/"))
    headers = {"X-Echo": f"Bearer {REAL_KEY}", "Content-Encoding": "gzip"}
    for respond in (answering(gzip.compress(body), 401, headers), streaming(b"data: " + key[:9], key[9:] + b"\n\n")):
        tap = await rig.mocked("anthropic", respond)
        reply = await rig.ask(tap)
        assert b"*" * len(key) in reply.body
        assert "0123456789" not in f"{reply.body}{reply.headers}{tap.trouble}{tap.route}"


async def test_a_token_serves_its_own_run_until_it_closes(rig):
    (first, first_script), (second, second_script) = await rig.scripted("anthropic"), await rig.scripted("gemini")
    await asyncio.gather(rig.ask(first), rig.ask(second))
    await first.close()
    assert [(await rig.ask(tap)).status for tap in (first, second)] == [401, 200]
    assert (len(first_script.sent), len(first.charges), len(second_script.sent)) == (1, 1, 2)


async def test_a_stream_is_passed_on_as_it_comes_and_dropped_with_its_client(rig):
    dropped = []

    async def linger(request):
        try:
            await asyncio.Event().wait()
        finally:
            dropped.append(True)

    tap = await rig.mocked("anthropic", streaming({"type": "ping"}, then=linger))
    async with rig.post(tap) as response:
        assert await response.content.readline() == b"event: ping\n"
    await until(lambda: dropped)


@pytest.mark.parametrize(
    ("url", "env", "expected"),
    [
        ("https://api.example", {"HTTPS_PROXY": "proxy.example:3128"}, "http://proxy.example:3128"),
        ("https://api.example", {"HTTP_PROXY": "http://proxy.example"}, None),
        ("https://a.corp.example", {"https_proxy": "http://proxy.example", "NO_PROXY": "x, .corp.example"}, None),
        ("http://localhost:11434", {"http_proxy": "http://proxy.example"}, None),
        ("http://[::1]:11434", {"http_proxy": "http://proxy.example"}, None),
    ],
)
def test_which_proxy_is_used(url, env, expected):
    assert proxy_for(URL(url), env) == expected


async def test_a_request_goes_through_the_operators_proxy(rig):
    async with rigged({"HTTP_PROXY": await rig.provider(answering())}) as proxied:
        await proxied.ask(await proxied.tap("anthropic", "http://provider.invalid"))
    assert (rig.seen[0].headers["Host"], rig.seen[0].headers["x-api-key"]) == ("provider.invalid", REAL_KEY)


@pytest.mark.needs("openssl")
async def test_the_operators_certificates_are_trusted_and_no_others(tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    making = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([shutil.which("openssl"), *making.split(), "-out", cert, "-keyout", key], check=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cert, key)
    runner = web.ServerRunner(web.Server(answering(status=418)))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=context).start()
    statuses = []
    for env in ({"SSL_CERT_FILE": str(cert)}, {"NODE_EXTRA_CA_CERTS": str(cert)}, {}):
        async with rigged(env) as rig:
            tap = await rig.tap("anthropic", f"https://127.0.0.1:{runner.addresses[0][1]}")
            statuses.append((await rig.ask(tap)).status)
    await runner.cleanup()
    assert statuses == [418, 418, 502]
    assert "certificate is not trusted" in tap.trouble.message
