import json

import pytest

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.operations.traces import open_log, summarise
from tests.support.claude_log import assistant, call, lines, text, use, user
from tests.support.cli import quorum
from tests.support.tools import shared_data

USAGE = {"input_tokens": 1, "cache_creation_input_tokens": 20, "cache_read_input_tokens": 300, "output_tokens": 4000}
LOG = lines(user("Go."), assistant("m", use("a", "Bash"), use("b", "Bash"), use("c", "\x1b[2J[red]"), usage=USAGE))
SUMMARY = {
    "tool_calls": 3,
    "tools": {"Bash": 2, "\x1b[2J[red]": 1},
    "tokens": {"input": 1, "cache_create": 20, "cache_read": 300, "output": 4000},
}


def summary(path, format=None):
    with open_log(path, format) as log:
        return summarise(log)


def test_a_log_and_the_trajectory_imported_from_it_have_the_same_summary(tmp_path):
    (tmp_path / "it's a [log].jsonl").write_bytes(LOG)

    direct = quorum("trace", "summary", tmp_path / "it's a [log].jsonl", "--json")
    imported = quorum("trace", "import", tmp_path)
    piped = quorum("trace", "summary", "-", "--json", input=imported.stdout)

    assert json.loads(direct.stdout).items() >= {**SUMMARY, "format": "claude"}.items()
    assert json.loads(piped.stdout).items() >= {**SUMMARY, "format": "atif"}.items()


def test_the_table_shows_tool_names_as_plain_text():
    shown = quorum("trace", "summary", "-", "--format", "claude", input=LOG.decode() + "{cut").stdout

    assert "\x1b" not in shown
    assert "[red]" in shown
    assert "4,321" in shown and "unreadable" in shown


def test_import_writes_a_file_or_says_in_one_line_why_not(tmp_path):
    written = quorum("trace", "import", "-", "--out", tmp_path / "t.json", input=LOG.decode())
    refused = quorum("trace", "import", "-", "--out", tmp_path / "no/t.json", input=LOG.decode())

    assert (written.returncode, summary(tmp_path / "t.json").tools) == (0, SUMMARY["tools"])
    assert (refused.returncode, len(refused.stderr.splitlines())) == (64, 1)


@pytest.mark.parametrize(
    ("content", "format", "complaint"),
    [
        (None, None, "No such file"),
        (b"", None, "no log of a known format"),
        (b"plain words\n", "claude", "no record of a claude session"),
        (b'{"other": 1}\n', "claude", "no record of a claude session"),
        (LOG, "atif", "not an ATIF trajectory"),
        (LOG, "cloud", "'cloud' is unknown; use one of atif, "),
    ],
    ids=["missing", "empty", "words", "other-json", "wrong-format", "unknown-format"],
)
def test_what_is_no_log_is_refused(tmp_path, content, format, complaint):
    if content is not None:
        (tmp_path / "log").write_bytes(content)

    with pytest.raises(ConfigError, match=complaint):
        summary(tmp_path / "log", format)


def test_tokens_are_unknown_only_if_the_model_answered(tmp_path):
    (tmp_path / "a.jsonl").write_bytes(lines(user("Go."), assistant("m", text("Done."))))
    (tmp_path / "b.jsonl").write_bytes(lines(user("Go.")))

    assert (summary(tmp_path / "a.jsonl").tokens, summary(tmp_path / "b.jsonl").tokens) == (None, Tokens())


def test_a_runs_folder_gives_its_trajectory_or_with_a_format_its_logs(tmp_path):
    for folder in ("raw-sessions", "home"):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "s.jsonl").write_bytes(lines(call(folder)))
    steps = [{"source": "agent", "tool_calls": [{"function_name": "Read"}]}]
    (tmp_path / "trajectory.json").write_text(json.dumps({"schema_version": "ATIF-v1.8", "steps": steps}))

    assert (summary(tmp_path).tools, summary(tmp_path, "claude").tools) == ({"Read": 1}, {"raw-sessions": 1})


def test_a_continued_trajectory_counts_once():
    assert summary(shared_data("atif") / "trajectory.json").tokens == Tokens(input=7802, output=1030)
