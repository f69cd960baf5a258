from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.store.scrub import ScrubbedStream, Scrubber

SECRET = "sk-sk-0123456789"


@given(st.lists(st.sampled_from([SECRET, "sk-", "s", "\n", SECRET[:-1]])).map("".join), st.integers(1, 20))
def test_a_stream_is_cleaned_however_it_is_split(text, size):
    stream, data = ScrubbedStream(Scrubber([SECRET])), text.encode()
    passed = b"".join(stream.feed(data[at : at + size]) for at in range(0, len(data), size)) + stream.finish()
    assert passed == text.replace(SECRET, "*" * len(SECRET)).encode()


def test_a_placeholder_is_no_secret():
    assert Scrubber(["ollama", "anything"]).text("ollama takes anything") == "ollama takes anything"


def test_a_tree_is_cleaned_in_place_and_nothing_behind_a_link_is_touched(tmp_path):
    (tmp_path / "run").mkdir()
    for name in ("outside", "run/locked"):
        (tmp_path / name).write_text(f"a{SECRET}b")
    (tmp_path / "run/locked").chmod(0o400)
    (tmp_path / "run/empty").touch()
    (tmp_path / "run/link").symlink_to(tmp_path / "outside")
    Scrubber([SECRET]).tree(tmp_path / "run")
    assert (tmp_path / "run/locked").read_text() == f"a{'*' * len(SECRET)}b"
    assert (tmp_path / "run/locked").stat().st_mode & 0o777 == 0o400
    assert SECRET in (tmp_path / "outside").read_text()


def test_a_secret_that_holds_another_is_cleaned_whole():
    assert set(Scrubber([SECRET, f"{SECRET}-and-more"]).text(f"{SECRET}-and-more")) == {"*"}
