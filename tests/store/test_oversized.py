import pytest

from tests.support.cli import quorum


@pytest.mark.parametrize("words", [("show",), ("trace", "summary", "--format", "atif")])
def test_a_huge_document_is_refused_by_its_size(tmp_path, words):
    with (path := tmp_path / "verdict.json").open("w") as file:
        file.truncate(8 << 30)
    done = quorum(*words, path)
    assert done.returncode > 0 and len(done.stderr.splitlines()) == 1 and "larger than 512 MiB" in done.stderr
