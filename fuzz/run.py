"""Fuzzes one of quorum's parsers: `python fuzz/run.py TARGET SECONDS`. It needs `pip install atheris`.

A parser must give a result or its own error, in time linear in its input. The fuzzer's bytes are a recipe of edits
to a sound sample, so that inputs get past JSON and YAML. Each kind of fault is printed once, and its input is kept.
"""

import os
import re
import resource
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import atheris
import orjson

with atheris.instrument_imports(include=["quorum_engine"], enable_loader_override=False):
    from quorum_engine.agents.registry import adapter_class, families
    from quorum_engine.campaign.actions import affected
    from quorum_engine.campaign.control import ControlServer
    from quorum_engine.campaign.history import load_state
    from quorum_engine.checks.deadline import Deadline
    from quorum_engine.checks.globs import Glob
    from quorum_engine.checks.lint import has_post_checks, lint
    from quorum_engine.checks.manifest import write_manifest
    from quorum_engine.checks.regexes import compile_js
    from quorum_engine.checks.verb import Misuse
    from quorum_engine.contracts import record
    from quorum_engine.contracts.control import Reply, Selecting
    from quorum_engine.contracts.errors import ConfigError
    from quorum_engine.gateway.exchange import Exchange
    from quorum_engine.gateway.scripted import anthropic, chat, gemini, responses
    from quorum_engine.gateway.scripted.neutral import Sent
    from quorum_engine.gateway.toolbox import NativeCall
    from quorum_engine.gateway.wires.registry import WIRES
    from quorum_engine.lab.lab import Lab
    from quorum_engine.lab.scenario import load_scenario
    from quorum_engine.lab.suite import load_suite
    from quorum_engine.operations.metrics import measure
    from quorum_engine.operations.sources import load_source, source_of
    from quorum_engine.operations.traces import open_log
    from quorum_engine.trace import session_file
    from quorum_engine.trace.atif import to_atif
    from quorum_engine.trace.atif_import import from_atif
    from quorum_engine.trace.pricing import price
    from quorum_engine.trace.trace import Trace

    DIALECTS = {family: dialect for family in families() if (dialect := adapter_class(family).dialect)}

from quorum_engine.analysis.scope import outside
from quorum_engine.contracts.tokens import Tokens
from tests.support.sample_batch import sample_batch

ROOT = Path(__file__).resolve().parents[1]
LOGS = ROOT / "tests/agents/logs"
SAMPLES = orjson.loads((ROOT / "fuzz/samples.json").read_bytes())
SLOW_SECONDS = 3
MAX_BYTES = 200_000
MARKS = [*"\0\n\r\t \"'`\\#:-,.*?!&|<>=$%@~[]{}()/é\ufeff\u2028\x85²", "---\n", "```\n", "## ", "- ", "9" * 30, "**/"]
ODD = [None, True, 0, -1, 1.5, 10**7, 2**63, 2**64 - 1, 1e308, -1e308, "", "x", "\0", "a\nb", "9" * 400, [], {}, [[]]]
DEEP = b'{"a":' * 300 + b"1" + b"}" * 300


def edit_text(dice, text):
    """Splices in marks, noise and pieces of the text itself. Long repeats show what is slower than linear."""
    data = text.encode()
    for _ in range(dice.ConsumeIntInRange(1, 4)):
        at, start = dice.ConsumeIntInRange(0, len(data)), dice.ConsumeIntInRange(0, len(data))
        own = data[start : start + dice.ConsumeIntInRange(1, 40)]
        piece = dice.PickValueInList([b"", own, dice.PickValueInList(MARKS).encode(), dice.ConsumeBytes(2)])
        piece *= 20_000 if dice.ConsumeIntInRange(0, 30) == 7 else 1
        data = data[:at] + piece[: MAX_BYTES // 4] + data[at + dice.PickValueInList([0, 1, 8, 60]) :]
    return data


def edit_records(dice, records):
    """Removes, swaps and replaces values anywhere in a copy of the records."""
    records = orjson.loads(orjson.dumps(records))
    spots = list(places(records))
    for _ in range(dice.ConsumeIntInRange(1, 3)):
        (holder, key), (other, name) = dice.PickValueInList(spots), dice.PickValueInList(spots)
        with suppress(LookupError):
            match dice.ConsumeIntInRange(0, 4):
                case 0:
                    del holder[key]
                case 1:
                    holder[key] = orjson.loads(orjson.dumps(other[name]))
                case 2 if isinstance(holder[key], str):
                    holder[key] = edit_text(dice, holder[key]).decode(errors="replace")
                case _:
                    holder[key] = orjson.loads(orjson.dumps(dice.PickValueInList([*ODD, "DEEP"])))
    return [orjson.dumps(record).replace(b'"DEEP"', DEEP) for record in records]


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def put(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"\n".join([*data, b""]) if isinstance(data, list) else data)
    return path


@cache
def texts(pattern):
    return [path.read_text() for path in sorted(ROOT.glob(pattern))]


def scenario(dice, folder, name, data=None):
    """A sound scenario with one file edited."""
    for sound in ("story.md", "task.md", "checks.sh") if name != "rubric_hidden.json" else ("task.md",):
        put(folder / sound, texts(f"scenarios/cache/{sound}")[0].encode())
    if name == "checks-manifest.json":
        write_manifest(load_scenario(folder))
        data = edit_records(dice, [orjson.loads((folder / name).read_bytes())])
    put(folder / name, edit_text(dice, dice.PickValueInList(texts(f"scenarios/*/{name}"))) if data is None else data)
    loaded = load_scenario(folder)
    outside(loaded.scope.allowed_paths or (), ["a/b.txt"])
    return loaded


def story(dice, folder):
    name = dice.PickValueInList(["story.md", "story.md", "task.md"])
    scenario(dice, folder, name, edit_text(dice, SAMPLES["story"]) if dice.ConsumeBool() else None)


def checks(dice, folder):
    loaded = scenario(dice, folder, dice.PickValueInList(["checks.sh", "checks.sh", "setup.sh"]))
    lint(loaded, Lab(folder).files())
    has_post_checks(loaded)
    write_manifest(loaded)


def manifests(dice, folder):
    name = dice.PickValueInList(["checks-manifest.json", "baseline-manifest.json", "rubric_hidden.json"])
    sound = SAMPLES["rubric"] if "rubric" in name else orjson.loads(texts("scenarios/*/baseline-manifest.json")[0])
    lint(scenario(dice, folder, name, edit_records(dice, [sound])), Lab(folder).files())


def yaml(dice, folder):
    lab = Lab(folder)
    name, sound, read = dice.PickValueInList(
        [
            ("quorum.yaml", [SAMPLES["settings"]], lab.files),
            ("credentials.yaml", [SAMPLES["credentials"]], lambda: Lab(folder, credentials_file=path).credentials),
            ("coding_agents/claude.yaml", texts("coding_agents/claude.yaml"), lambda: lab.agent("claude")),
            ("suites/one.yaml", texts("suites/*.yaml"), lambda: load_suite(folder, "one")),
        ]
    )
    if dice.ConsumeIntInRange(0, 4) == 1:
        scenario(dice, folder, "solutions/oracle.yaml")
    else:
        path = put(folder / name, edit_text(dice, dice.PickValueInList(sound)))
        read()


def patterns(dice, folder):
    kind = dice.PickValueInList(["regex", "glob"])
    data = edit_text(dice, dice.PickValueInList(SAMPLES[kind])).replace(b"\0", b"")
    pattern = put(folder / "a/b.txt", data).read_text(errors="replace")
    with suppress(Misuse, TimeoutError):
        if kind == "regex":
            compile_js(pattern, dice.ConsumeBool()).search("ab 12\n", timeout=1)
        else:
            with suppress(OSError, RecursionError):  # both break the check
                inside = lambda path: path if Path(os.path.normpath(path)).is_relative_to(folder) else None  # noqa: E731
                Glob(pattern, inside, Deadline(1)).first(folder)


@cache
def logs(format):
    """Each sample is a list of records."""
    if format == "atif":
        with open_log(LOGS / "claude") as log:
            return [[to_atif(Trace(log.events), agent="a", version="1", model="m")]]
    paths = sorted((LOGS / format).rglob("*.jsonl"))
    return [list(map(orjson.loads, path.read_bytes().splitlines())) for path in paths] or [SAMPLES[format]]


def session(formats, dice, folder):
    format = dice.PickValueInList(formats)
    path = put(folder / "log.jsonl", edit_records(dice, dice.PickValueInList(logs(format))))
    with open_log(path, format if dice.ConsumeIntInRange(0, 9) < 9 else None) as log:
        trace = Trace(log.events)
    assert all(session_file.decode(session_file.encode(event)) for event in trace.events)
    _ = trace.tokens, trace.duration_ms, trace.seconds_lost, trace.last_failure
    if document := to_atif(trace, agent=format, version=None, model=None):
        assert len(from_atif(orjson.loads(orjson.dumps(document))).calls) == len(trace.calls)


def runs(dice, folder):
    measure(load_source(str(put(folder / "runs.jsonl", edit_records(dice, SAMPLES["runs"]))), folder))


@cache
def events():
    return orjson.loads(record.encode(sample_batch().journal)) + SAMPLES["journal"]


def journal(dice, folder):
    put(folder / "journal.jsonl", edit_records(dice, events()))
    state = load_state(folder)
    state.seconds_left(0)
    measure(source_of(state, folder))


@cache
def state_of(folder):
    return load_state(put(folder / "journal.jsonl", list(map(orjson.dumps, events()))).parent)


def control(dice, folder):
    def obey(command):
        return Reply(ok=True, tickets=affected(state_of(folder), command) if isinstance(command, Selecting) else ())

    sound = dice.PickValueInList(SAMPLES["control"])
    lines = edit_records(dice, [sound]) if dice.ConsumeBool() else [edit_text(dice, orjson.dumps(sound).decode())]
    for line in put(folder / "commands", lines).read_bytes().split(b"\n"):
        record.encode(ControlServer(folder, obey, print)._answer(line))


def gateway(dice, folder):
    speakers = {"anthropic": anthropic, "openai-chat": chat, "openai-responses": responses, "gemini": gemini}
    api, streamed = dice.PickValueInList(list(speakers)), dice.ConsumeBool()
    call, speaker, wire = NativeCall("run", {"a": 1}), speakers[api], WIRES[api][0]
    sent = Sent("main", None, (call,), False, "Hi.", ("c1",), "gpt-5.5", "r1", Tokens(9, 8, 7, 6, 5), 2)
    sound = speaker.events(sent, {"stream_options": {"include_usage": True}}) if streamed else [speaker.whole(sent)]
    sound = [event for event in sound if isinstance(event, dict)]
    parts = edit_records(dice, [*sound[:1], SAMPLES["error"]][::-1] if dice.ConsumeIntInRange(0, 3) == 1 else sound)
    body = b"".join(b"data: %s\n\n" % part for part in parts) if streamed else b"".join(parts[:1])
    body = put(folder / "body", edit_text(dice, body.decode()) if dice.ConsumeBool() else body).read_bytes()
    exchange = Exchange(wire.asked("/v1/models/m:x", {}), wire())
    if streamed:
        for at in range(0, len(body), size := dice.ConsumeIntInRange(1, 5000)):
            exchange.feed(body[at : at + size])
        exchange.end_stream()
    else:
        retry_after = edit_text(dice, dice.PickValueInList(["7", "Wed, 21 Oct 2026 07:28:00 GMT"])).decode("latin-1")
        exchange.whole(dice.PickValueInList([200, 400, 429, 500]), body, retry_after)
    if (read := exchange.reading).tokens:
        assert (price(read.model, read.tokens, terms=read.terms, web_searches=read.web_searches).usd or 0) >= 0


TARGETS = {one.__name__: one for one in (story, checks, manifests, yaml, patterns, runs, journal, control, gateway)} | {
    "dialects": partial(session, [name for name in DIALECTS if name in SAMPLES or (LOGS / name).is_dir()]),
    "importers": partial(session, ["atif", "otel", "agentdojo"]),
}


def fault_of(target, data, folder):
    """The kind of fault and its description, if the input shows one."""
    started = time.process_time()
    try:
        target(atheris.FuzzedDataProvider(data), folder)
    except ConfigError:
        pass
    except Exception as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if re.search("engine|fuzz", frame[0])]
        return f"{type(error).__name__} in {frames[-1].name}", f"{frames[-1]}: {error!r:.300}"
    if (seconds := time.process_time() - started) > SLOW_SECONDS:
        return f"slow {max(folder.rglob('*'), key=lambda path: path.stat().st_size).name}", f"{seconds:.0f} s"
    return None


def main(name, seconds):
    scratch, found, tried = Path(tempfile.mkdtemp(prefix=f"quorum-fuzz-{name}-")), set(), iter(range(1, sys.maxsize))
    folder, end = scratch / "input", time.monotonic() + float(seconds)

    def attempt(data):
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if (fault := fault_of(TARGETS[name], data, folder)) and fault[0] not in found:
            found.add(fault[0])
            print(*fault, folder.rename(scratch / str(len(found))), sep="\n    ", flush=True)
        if (count := next(tried)) and time.monotonic() > end:
            print(f"{name}: {count:,} inputs, {len(found)} kinds of fault", flush=True)
            shutil.rmtree(folder if found else scratch, ignore_errors=True)
            os._exit(bool(found))  # libFuzzer never returns

    resource.setrlimit(resource.RLIMIT_DATA, (2 << 30, 2 << 30))
    options = ["-max_len=96", "-len_control=0", "-timeout=60", "-verbosity=0", f"-artifact_prefix={scratch}/"]
    atheris.Setup([sys.argv[0], *options], attempt)
    atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) != 3 or sys.argv[1] not in TARGETS:
        sys.exit(f"usage: python fuzz/run.py {'|'.join(TARGETS)} SECONDS")
    main(*sys.argv[1:])
