import csv
import io
import json
import os
import re
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from quorum_engine.contracts import journal as j
from quorum_engine.operations.report import report_of
from quorum_tui.web import junit, markdown, spreadsheet
from tests.support.cli import quorum
from tests.support.memory_client import MemoryClient
from tests.support.sample_batch import sample_batch
from tests.support.stored_batch import finished_batch, state_of, store
from tests.support.tools import shared_data


def xml_of(client):
    return ElementTree.fromstring(junit.render(state_of(client)))


def csv_of(client):
    return list(csv.DictReader(io.StringIO(spreadsheet.render(state_of(client)).decode())))


def markdown_of(client):
    return markdown.render(report_of(state_of(client))).decode()


def counts(element):
    return tuple(int(element.get(name)) for name in ("tests", "failures", "errors", "skipped"))


def failing_with(text):
    client = MemoryClient([text], [text], title=text)
    client.finish(client.start(text, text), "fail", text)
    return client


def test_junit_has_a_case_for_each_planned_run():
    root = xml_of(sample_batch())
    assert counts(root) == (25, 2, 2, 14)
    for holder in (root, *root):
        assert counts(holder) == tuple(
            len(holder.findall(f".//{tag}")) for tag in ("testcase", "failure", "error", "skipped")
        )
    assert [suite.get("name") for suite in root] == ["claude", "codex", "pi (rehearsed)"]
    assert root.find("*/testcase[@name='worktree-from-main']/skipped").get("message") == "unavailable: no key is set"
    assert len({(case.get("classname"), case.get("name")) for case in root.iter("testcase")}) == 25


def test_extras_and_superseded_attempts_are_listed_and_never_counted():
    client = MemoryClient(["s"], ["a"])
    client.finish(client.start("s", "a"), "indeterminate")
    client.finish(client.start("s", "a"), "fail")
    client.emit(j.Queued(tickets=[("s", "a", 1)]))
    client.finish(client.start("s", "a", 1), "pass")
    assert counts(xml_of(client)) == (1, 1, 0, 0)
    roles = [(row["role"], row["status"]) for row in csv_of(client)]
    assert roles == [("superseded", "indeterminate"), ("counted", "fail"), ("extra", "pass")]
    assert "**✗ 1 failed**" in markdown_of(client)


def test_scripted_and_unknown_spend_is_blank():
    client = MemoryClient(["s"], ["live", "unpriced", j.ArmInfo(name="pi", agent="pi", mode="rehearsed")])
    for arm, usd in (("live", 1.5), ("unpriced", 0.25), ("pi", 77)):
        client.finish(client.start("s", arm), "pass", spending=j.Spending(agent_usd=usd, unpriced=arm == "unpriced"))
    rows = csv_of(client)
    assert [(row["mode"], row["agent_usd"]) for row in rows] == [("live", "1.5"), ("live", ""), ("rehearsed", "")]
    assert {row["output_tokens"] for row in rows} == {""}
    text = markdown_of(client)
    assert "spent ≥\\$1.75" in text and "pi (rehearsed)" in text and "77" not in text
    assert [one.b.name for one in report_of(state_of(client)).comparisons] == ["unpriced"]


def test_hostile_text_stays_text(hostile):
    assert "]]>" in xml_of(hostile).find("*/testcase/failure").text
    rows = csv_of(hostile)
    assert (rows[-1]["scenario"], rows[-1]["arm"]) == ("'=1+1", "'@cmd")
    assert not [cell for row in rows for cell in row.values() if re.search(r"(^|;)\s*[=+@-]", cell)]
    outside_code = re.sub(r"(`+) .*? \1", "", markdown_of(hostile).replace("\\`", ""))
    assert not re.search(r"@\w|#\d|://", outside_code)


@given(st.text(st.sampled_from("\\|`<>b[]()!*_~&;#\n\r\x00 ") | st.characters(exclude_categories=["Cs"]), max_size=20))
def test_no_text_changes_the_structure_of_a_report(text):
    def tags(client):
        return re.findall(
            r"<(\w+)", MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown_of(client))
        )

    assert counts(xml_of(failing_with(text))) == (1, 1, 0, 0)
    assert len(csv_of(failing_with(text))) == 1
    assert tags(failing_with(text)) == tags(failing_with("plain"))


def test_markdown_fits_a_job_summary():
    names = [f"{number}{'𝄞' * 190}" for number in range(1500)]
    client = MemoryClient(names, ["a"])
    for name in names:
        client.finish(client.start(name, "a"), "fail", name)
    text = markdown_of(client)
    assert len(text.encode()) < 1 << 20 and "left out for size" in text and "1,500 failed" in text


def test_the_command_writes_each_format_by_its_ending(tmp_path):
    store(finished_batch(list("abcdef"), {"old": (0.2, 1), "new": (0.9, 1)}, 5), tmp_path / "results")
    outs = [word for name in ("r.HTML", "new/r.md", "r.xml", "r.csv") for word in ("-o", name)]
    printed = json.loads(quorum("report", *outs, "--json", cwd=tmp_path).stdout)
    assert [group["name"] for group in printed["groups"]] == ["new", "old"]
    assert printed["comparisons"][0]["sentence"].startswith("new is better than old")
    assert "new is better than old" in (tmp_path / "r.HTML").read_text()
    assert counts(ElementTree.parse(tmp_path / "r.xml").getroot())[0] == 60
    assert quorum("report", "--format", "markdown", cwd=tmp_path).stdout == (tmp_path / "new/r.md").read_text()


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    batch_dir, pipe = store(sample_batch(), tmp_path), tmp_path / "pipe"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        quorum("report", batch_dir, "--format", "csv", "-o", pipe)
        assert reader.read().startswith(b"batch,scenario") and pipe.is_fifo()


@pytest.mark.parametrize(
    "args", [["-o", "r.pdf"], ["-o", "r.md", "-o", "file/r.md"], ["--format", "csv", "--json"], ["nope"]]
)
def test_a_mistake_writes_nothing(tmp_path, args):
    store(sample_batch(), tmp_path / "results")
    (tmp_path / "file").touch()
    done = quorum("report", *args, cwd=tmp_path)
    assert (done.returncode, done.stderr.count("\n"), sorted(os.listdir(tmp_path))) == (64, 1, ["file", "results"])


def test_tsq_results_are_reported(tmp_path):
    results = shared_data("tsq-results")
    root = ElementTree.fromstring(quorum("report", results, "--format", "junit").stdout)
    assert counts(root)[1:3] == (2, 3)
    assert "spent ≥" in quorum("report", results, "--format", "markdown").stdout
    written = quorum("report", results, cwd=tmp_path).stdout.strip()
    with open(written, encoding="utf-8") as file:
        assert '"kind":"call"' in file.read()
