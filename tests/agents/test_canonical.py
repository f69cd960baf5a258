import pytest

from quorum_engine.agents.canonical import ToolTable, arguments_of, as_patch, patch_calls, text_of, time_of
from quorum_engine.contracts.session import MAIN
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer

TABLE = ToolTable({"old_view": ("Read", {}), "view": ("Read", {"path": "file_path"})})


def offer(cwd):
    return Offer("m", frozenset({"view"}), cwd, "")


def changes(patch):
    return [(call.name, call.arguments) for call in patch_calls(MAIN, None, "c", "apply_patch", patch)]


def test_a_table_renames_both_ways(tmp_path):
    native = TABLE.native(Step(tool="Read", args={"file_path": "a"}), offer(tmp_path), limit=5)
    call = TABLE.call(MAIN, None, "c", native.name, native.arguments)

    assert native == NativeCall("view", {"path": f"{tmp_path}/a", "limit": 5})
    assert (call.name, call.native_name, call.arguments) == ("Read", "view", {"file_path": f"{tmp_path}/a", "limit": 5})
    assert TABLE.call(MAIN, None, "c", "other", '{"path": 1}').arguments == {"path": 1}
    assert TABLE.native(Step(tool="Bash", args={"command": "ls"}), offer(tmp_path)) is None


def test_arguments_that_are_no_object_are_kept():
    assert [arguments_of(given) for given in ("{cut", [1], None)] == [{"input": "{cut"}, {"input": [1]}, {}]


def test_each_file_of_a_patch_is_a_call():
    patch = (
        "*** Begin Patch\r\n*** Add File: a b.txt\r\n+one\r\n+*** Add File: no\r\n"
        "*** Update File: c\n*** Move to: d\n@@ def f\n same\n *** Delete File: context\n-old\n+new\n"
        "*** Delete File: e\n*** End Patch"
    )
    context = "same\n*** Delete File: context\n"

    assert changes(patch) == [
        ("Write", {"file_path": "a b.txt", "content": "one\n*** Add File: no\n"}),
        ("Edit", {"file_path": "c", "move_to": "d", "old_string": f"{context}old", "new_string": f"{context}new"}),
        ("Edit", {"file_path": "e", "deleted": True}),
    ]
    assert [call.id for call in patch_calls(MAIN, None, "c", "p", patch)] == ["c", "c#1", "c#2"]
    assert changes("nonsense") == [("Edit", {"patch": "nonsense"})]


@pytest.mark.parametrize(
    ("old", "new", "more", "before", "after"),
    [
        ("b", "B", {}, "a b c", "a B c"),
        ("c\nd", "x", {}, "a b c\nd e", "a b x e"),
        ("d e\n", "", {}, "d e", ""),
        ("c\n", "c ", {}, "a b c\nd e", "a b c d e"),
        ("e", "E", {"replace_all": True}, "d e\nend", "d E\nEnd"),
    ],
)
def test_an_edit_becomes_a_patch_of_whole_lines(tmp_path, old, new, more, before, after):
    (tmp_path / "f").write_text("top\na b c\nd e\nend\n")
    step = Step(tool="Edit", args={"file_path": "f", "old_string": old, "new_string": new, **more})

    assert changes(as_patch(step, offer(tmp_path))) == [
        ("Edit", {"file_path": "f", "old_string": before, "new_string": after})
    ]


def test_a_write_becomes_an_added_file(tmp_path):
    arguments = {"file_path": "f", "content": "one\n\nthree\n"}

    assert changes(as_patch(Step(tool="Write", args=arguments), offer(tmp_path))) == [("Write", arguments)]


def test_text_and_times_in_every_form():
    assert text_of([{"text": "a"}, {"type": "image"}, "b", None]) == "a\nb"
    assert {time_of(stamp) for stamp in ("2001-09-09T01:46:40Z", 1e9, 10**12)} == {1e9}
    assert {time_of(stamp) for stamp in ("soon", None, -1, 1e300, "9999-01-01")} == {None}
