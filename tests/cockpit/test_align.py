from hypothesis import given
from hypothesis import strategies as st

from quorum_engine.analysis.align import align, parting, subject
from quorum_engine.contracts.session import MAIN, Call


def call(name, **arguments):
    return Call(MAIN, None, "id", name, arguments)


def shell(*commands):
    return [call("Bash", command=command) for command in commands]


def test_runs_part_at_a_missing_call_and_meet_again():
    pairs = align(shell("ls", "edit", "commit"), shell("ls", "test", "edit", "commit"))
    assert pairs == [(0, 0, "same"), (None, 1, "different"), (1, 2, "same"), (2, 3, "same")]
    assert parting(pairs) == 1


def test_another_edit_of_the_same_file_is_a_change():
    left, right = ([call("Write", file_path="a.py", content=text)] for text in "xy")
    assert align(left, right) == [(0, 0, "changed")]


def test_a_run_s_own_folder_and_commentary_make_no_difference():
    left, right = (
        [
            call("Read", file_path=f"/lab/results/{run}/coding-agent-workdir/a.py"),
            call("Bash", command=f"cd /lab/results/{run}/coding-agent-workdir && ls", description=run),
        ]
        for run in ("one", "two")
    )
    assert [subject(each) for each in left] == ["a.py", "cd . && ls"]
    assert parting(align(left, right)) is None


@given(st.lists(st.sampled_from("abc")), st.lists(st.sampled_from("abc")))
def test_every_call_appears_once_in_order_and_a_common_start_is_never_split(left, right):
    pairs = align(shell(*left), shell(*right))
    assert [pair.left for pair in pairs if pair.left is not None] == list(range(len(left)))
    assert [pair.right for pair in pairs if pair.right is not None] == list(range(len(right)))
    at = parting(pairs)
    assert left == right if at is None else left[:at] == right[:at] and left[: at + 1] != right[: at + 1]
