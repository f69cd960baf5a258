import asyncio

from hypothesis import given
from hypothesis import strategies as st

from quorum_tui.terminal import KeyDecoder
from quorum_tui.theme import DARK
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.typeset import Setting
from quorum_tui.viewing.window import RemoteFile, Window
from tests.support.memory_client import MemoryClient

CONTENT = st.lists(st.sampled_from([b"\n", b"\n\n", b"a", b"bc\n", b"d" * 40]), max_size=80).map(b"".join)
MOVES = st.lists(st.one_of(CONTENT, st.integers(0, 2000), st.sampled_from(["earlier", "later"])), max_size=12)


@given(CONTENT, MOVES)
def test_a_window_holds_consecutive_whole_lines_whatever_is_appended_or_sought(content, moves):
    async def walk():
        client = MemoryClient([], [])
        window = Window(RemoteFile(client, "run", "log", chunk=16, head=8))
        for move in (content, *moves):
            if isinstance(move, bytes):
                client.write("run", "log", move, append=True)
                await window.refresh(to_end=True)
                assert window.end == window.size
            elif isinstance(move, int):
                await window.seek(min(move, window.size))
            else:
                await (window.earlier(window.start) if move == "earlier" else window.later(window.end))
            data = client.contents["run", "log"]
            assert window.start == 0 or data[window.start - 1] == ord("\n")
            assert window.end == len(data) or data[window.end - 1] == ord("\n")
            lines = data[window.start : window.end].splitlines()
            assert [(each.head, each.left_out) for each in window.records] == [(at[:8], len(at[8:])) for at in lines]

    asyncio.run(walk())


@given(st.text("a 漢é\t\n\x1b\x9b[/]"), st.text("a漢", max_size=9), st.integers(1, 40), st.booleans())
def test_every_row_is_safe_and_exactly_as_wide_as_the_pane(text, tail, width, wrap):
    for row in Setting(DARK, width, wrap, sought="a").rows(Line([(text, "")], [("> ", "")], [(tail, "dim")])):
        assert row.cell_length == width
        assert row.text.isprintable()


def test_a_legacy_mouse_report_is_dropped_wherever_it_is_split():
    report = bytes.fromhex("1b5b4d43c8b0")
    for cut in range(3, 7):
        decoder = KeyDecoder()
        assert (
            decoder.feed(b"j" + report[:cut]) + decoder.feed(report[cut:] + "é\udcffk".encode(errors="surrogateescape"))
            == "jék"
        )
