import asyncio
import os
import shutil
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.agents.claude.dialect import ClaudeDialect
from quorum_engine.contracts.session import MAIN, Notice, Said
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.store.scrub import Scrubber
from quorum_engine.trace import listing, tail
from quorum_engine.trace.capture import Capture
from quorum_engine.trace.dialect import LogPlace
from quorum_engine.trace.reader import MAX_UNREADABLE
from quorum_engine.trace.session_file import decode
from quorum_engine.trace.tail import FileTail
from tests.support.claude_log import assistant, call, lines, text, use, user
from tests.support.tools import until

SECRET = "sk-dummy-0123456789"


@pytest.fixture
def log(tmp_path):
    (tmp_path / "home/logs").mkdir(parents=True)
    return tmp_path / "home/logs/a.jsonl"


@pytest.fixture
def capture(tmp_path, log):
    place = LogPlace(tmp_path / "home", "logs", "**/*.jsonl", tmp_path / "copy", Scrubber([SECRET]))
    return Capture(ClaudeDialect(), place, tmp_path / "session.jsonl")


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def names(capture):
    return [found.name for found in capture.trace.calls]


def shown(tmp_path):
    return [decode(line) for line in (tmp_path / "session.jsonl").read_bytes().splitlines()]


async def test_events_appear_while_the_log_grows(capture, log, tmp_path):
    following = asyncio.create_task(capture.follow())
    for count, name in enumerate(["Read", "Edit"], 1):
        append(log, lines(call(name)))
        await until(lambda count=count: len(capture.trace.calls) == count)
    following.cancel()
    capture.add([Notice(MAIN, 1.0, "from the runner")])
    await capture.finish()

    assert shown(tmp_path) == capture.trace.events
    assert (tmp_path / "copy/a.jsonl").read_bytes() == log.read_bytes()
    assert capture.log_found


def rewrite_in_place(log, data):
    log.write_bytes(data)


def replace_by_rename(log, data):
    log.with_suffix(".new").write_bytes(data)
    log.with_suffix(".new").replace(log)


def move_and_rewrite(log, data):
    log.rename(log.with_name("b.jsonl")).write_bytes(data)


def rotate(log, data):
    move_and_rewrite(log, data)
    log.touch()


@pytest.mark.parametrize("change", [rewrite_in_place, replace_by_rename, move_and_rewrite, rotate])
@pytest.mark.parametrize("added", [[], ["Grep"], ["Grep", "Glob", "Bash"]])
async def test_a_deleted_line_stays_and_the_others_count_once(capture, log, tmp_path, change, added):
    log.write_bytes(lines(user("Go."), call("Edit"), call("Read")))
    await capture.poll()
    change(log, lines(user("Go."), call("Read"), *map(call, added)))
    await capture.finish()

    assert names(capture) == ["Edit", "Read", *added]
    assert len(capture.trace.prompts) == 1
    assert not capture.trace.unreadable
    assert b"Edit" in (tmp_path / "copy/a.jsonl").read_bytes()


async def test_a_rewrite_that_is_seen_half_done_repeats_nothing(capture, log):
    whole = lines(user("One."), user("Two."), user("One."))
    for content in (whole, b"", whole[:70], whole[:20], whole + lines(user("One."))):
        log.write_bytes(content)
        await capture.poll()
    await capture.finish()

    assert [prompt.text for prompt in capture.trace.prompts] == ["One.", "Two.", "One.", "One."]
    assert not capture.trace.unreadable


async def test_a_deleted_log_keeps_its_events_and_its_cut_off_line(capture, log):
    log.write_bytes(lines(call("Edit")) + lines(call("Write"))[:40])
    await capture.poll()
    assert not capture.trace.unreadable
    shutil.rmtree(log.parent)
    await capture.finish()

    assert (names(capture), len(capture.trace.unreadable), capture.log_found) == (["Edit"], 1, True)


async def test_a_half_read_line_cannot_be_taken_back(capture, log):
    log.write_bytes(lines(call("Read"), call("Edit"))[:-5])
    await capture.poll()
    log.write_bytes(lines(call("Read")))
    await capture.finish()

    assert len(capture.trace.unreadable) == 1


@pytest.mark.parametrize("linked", ["file", "folder", "subfolder", "fifo"])
async def test_only_regular_files_are_read_and_no_link_is_followed(capture, log, tmp_path, linked):
    (tmp_path / "private").mkdir()
    (tmp_path / "private/a.jsonl").write_bytes(lines(call("Hidden")))
    log.write_bytes(lines(call("Read")))
    await capture.poll()
    log.unlink()
    if linked == "file":
        log.symlink_to(tmp_path / "private/a.jsonl")
    elif linked == "fifo":
        os.mkfifo(log)
    elif linked == "subfolder":
        (log.parent / "inner").symlink_to(tmp_path / "private")
    else:
        log.parent.rmdir()
        log.parent.symlink_to(tmp_path / "private")
    await capture.finish()

    assert names(capture) == ["Read"]


@pytest.mark.parametrize(
    "line",
    [
        b'{"type": "assistant", "mess',
        b"[1, 2]",
        b"\xff\xfe\x00",
        b"[" * 100_000,
        b'{"type": "assistant", "message": 3}',
        lines(assistant("m", {"type": "tool_use", "id": "t", "name": ["Edit"]})),
        lines(assistant("m", usage={"input_tokens": "many"})),
        lines(assistant("m", usage={"input_tokens": -5})),
    ],
    ids=lambda line: repr(line[-30:]),
)
async def test_a_bad_line_is_unreadable_and_reading_goes_on(capture, log, line):
    log.write_bytes(line + b"\n" + lines(call("Read")))
    await capture.finish()

    assert (len(capture.trace.unreadable), names(capture)) == (1, ["Read"])


async def test_endless_garbage_does_not_fill_the_trace(capture, log):
    log.write_bytes(b"x\n" * 3 * MAX_UNREADABLE + lines(call("Read")))
    await capture.finish()

    assert (len(capture.trace.unreadable), names(capture)) == (MAX_UNREADABLE, ["Read"])


@pytest.mark.parametrize("odd", [b"\xff\xfe", b"\\ud83d", b"\x01"])
async def test_odd_bytes_and_line_ends_lose_no_record(capture, log, odd):
    row = lines(assistant("m", use("t", "Bash", command="echo ODD"))).replace(b"ODD", odd)
    log.write_bytes(b"\xef\xbb\xbf" + row.replace(b"\n", b"\r\n") + b"\r\n" + lines(call("Read")).rstrip())
    await capture.finish()

    assert (names(capture), capture.trace.unreadable) == (["Bash", "Read"], [])


async def test_a_20_mb_line_is_read_whole_and_shown_clipped(capture, log, tmp_path):
    usage = {"input_tokens": 7, "output_tokens": 3}
    log.write_bytes(lines(assistant("m1", text("x" * 20_000_000)), assistant("m2", usage=usage)))
    reading = asyncio.create_task(capture.poll())
    await asyncio.sleep(0)
    assert reading.cancel(), "a big read must leave the event loop free"
    await capture.finish()

    assert capture.trace.tokens == Tokens(input=7, output=3)
    assert [len(reply.text) for reply in capture.trace.replies] == [20_000_000]
    assert type(shown(tmp_path)[0]) is Said
    assert (tmp_path / "session.jsonl").stat().st_size < 20_000


async def test_logs_past_the_size_limit_are_unreadable(capture, log):
    log.touch()
    os.truncate(log, tail.MAX_COPIED + 1)
    await capture.finish()

    assert "larger than" in capture.trace.unreadable[0].text


async def test_a_secret_split_over_two_writes_is_stored_nowhere(capture, log, tmp_path):
    row = lines(assistant("m", text(f"key {SECRET} é")))
    for part in row[: row.index(b"0123")], row[row.index(b"0123") :]:
        append(log, part)
        await capture.poll()

    assert capture.trace.replies[0].text == f"key {'*' * len(SECRET)} é"
    for stored in ("copy/a.jsonl", "session.jsonl"):
        assert b"sk-dummy" not in (tmp_path / stored).read_bytes()


async def test_with_no_log_nothing_is_found(capture):
    await capture.finish()

    assert (capture.log_found, capture.trace.events) == (False, [])


async def test_a_new_file_is_seen_in_a_folder_whose_listing_was_kept(capture, log, monkeypatch):
    monkeypatch.setattr(listing, "_SETTLED_NS", 0)
    await capture.poll()
    listed = log.parent.stat().st_ctime_ns
    await until(lambda: log.parent.touch() or log.parent.stat().st_ctime_ns != listed)
    log.write_bytes(lines(call("Read")))
    await capture.poll()

    assert names(capture) == ["Read"]


@pytest.mark.parametrize(
    ("glob", "found"),
    [
        ("*.jsonl", ["a.jsonl"]),
        ("**/*.jsonl", ["a.jsonl", ".x/b.jsonl", ".x/chats/c.jsonl"]),
        ("**/chats/**/*.json*", [".x/chats/c.jsonl"]),
        ("*/b.jsonl", [".x/b.jsonl"]),
    ],
)
def test_globs_pick_the_files(tmp_path, glob, found):
    (tmp_path / ".x/chats").mkdir(parents=True)
    for name in ("a.jsonl", "a.txt", ".x/b.jsonl", ".x/chats/c.jsonl"):
        (tmp_path / name).write_text("{}\n")

    assert [name for name, _ in FileTail(LogPlace(tmp_path, "", glob)).poll(True)] == found


def test_a_json_file_is_one_record_for_each_version(tmp_path):
    source, seen = FileTail(LogPlace(tmp_path, "", "*.json")), []
    for content in ('{\n"a": 1}', '{\n"a": 1}', '{"a": ', '{\n"a": 22}', '{"a": 333'):
        (tmp_path / "s.json").write_text(content)
        seen += [record for _, record in source.poll(False)]

    assert seen == [{"a": 1}, {"a": 22}]
    assert ["not a complete" in record.text for _, record in source.poll(True)] == [True]


@given(words=st.lists(st.text(min_size=1), max_size=6), cuts=st.lists(st.integers(0, 400), max_size=8))
def test_where_the_writes_are_cut_makes_no_difference(tmp_path_factory, words, cuts):
    folder, records = tmp_path_factory.mktemp("cuts"), [{"text": word} for word in words]
    data, source, seen = lines(*records), FileTail(LogPlace(folder, "", "*")), []
    edges = [0, *sorted(cuts), None]
    for start, end in pairwise(edges):
        append(folder / "a.jsonl", data[start:end])
        seen += source.poll(end is None)

    assert [record for _, record in seen] == records
