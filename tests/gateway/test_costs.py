import json
from types import SimpleNamespace

import pytest

from quorum_engine.contracts import journal as j
from quorum_engine.contracts.economics import CUT_SHORT, Approximation
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.operations.viewing import cost_sheet
from quorum_tui.cli.cost_table import footer, table
from tests.support.cli import quorum
from tests.support.costs import Books
from tests.support.gateway import LABELS
from tests.support.tools import shared_data


@pytest.fixture
def books(tmp_path):
    return Books(tmp_path)


def shown(books, with_gauntlet=False):
    sheet = cost_sheet(books.write())
    lines = [" ".join(line.split()) for line in table(sheet["columns"], with_gauntlet)]
    return lines, footer(sheet["aggregate"], with_gauntlet), SimpleNamespace(**sheet["aggregate"])


def test_every_attempt_counts_and_the_qa_agent_stays_out_of_the_total(books):
    books.add(1.25, final="indeterminate", qa_usd=0.5)
    books.add(2.0, qa_usd=0.25)
    lines, notes, total = shown(books, with_gauntlet=True)
    assert lines[0] == "scenario agent credential cost tokens in/out cache duration wall qa cost"
    assert lines[1] == "cache claude opus $1.25 48K 10K/8K 30K 4m 07s 5m 00s $0.50"
    assert notes == ["total $3.25, 96K tokens, 2 priced, 0 unpriced", "QA agent, not in the total: $0.75"]
    assert (total.incomplete, total.real_spend) == (False, True)


def test_a_partly_priced_run_is_unpriced_and_the_total_incomplete(books):
    books.add(2.0)
    books.add(1.0, None)
    lines, notes, total = shown(books)
    assert " unpriced " in lines[2]
    assert (total.coding_cost_usd, total.known_cost_usd, total.unpriced, total.incomplete) == (2, 3, 1, True)
    assert notes[1].startswith("incomplete") and "$3.00" in notes[1]


def test_with_nothing_priced_the_total_is_not_zero(books):
    books.add(None)
    _, notes, total = shown(books)
    assert (total.coding_cost_usd, notes[0][:14]) == (None, "total unpriced")


def test_cut_responses_and_lost_verdicts_are_lower_bounds(books):
    books.add(1.0, approximations=[Approximation(kind=CUT_SHORT)])
    (books.add(2.0) / "verdict.json").write_text("{")
    books.start(j.Spending(agent_usd=4, tokens=Tokens(input=5)))
    lines, _, total = shown(books)
    assert [line.split()[3] for line in lines[1:]] == ["≥$1.00", "≥$2.00", "≥$4.00"]
    assert (total.coding_cost_usd, total.incomplete) == (7, True)


def test_rehearsed_and_offline_runs_are_no_real_spend(books):
    books.add(5.0, mode="rehearsed")
    books.add(mode="offline")
    lines, notes, total = shown(books)
    assert " rehearsed $5.00 " in lines[1] and "unpriced" not in lines[2]
    assert (total.real_spend, total.incomplete) == (False, False) and notes[-1].startswith("not real spend")
    books.add(1.0)
    _, notes, total = shown(books)
    assert (total.coding_cost_usd, total.left_out, total.real_spend) == (1, 2, True)
    assert notes[-1].endswith("2 rehearsed or offline runs")


def test_a_labelled_run_adds_what_was_charged(books):
    books.add(1.0, labels=LABELS, charged=1.5)
    books.add(8.0, labels=LABELS, final="fail")
    books.add(2.0)
    lines, _, total = shown(books)
    assert "z-ai/glm-5.2 deep-infra fp8 pass yes $1.50 $1.00 $0.50 10K — 30K 75% 8K" in lines[1]
    assert "fail — unpriced $8.00 —" in lines[2]
    assert (total.coding_cost_usd, total.priced, total.unpriced) == (3.5, 2, 1)
    document = json.loads(quorum("costs", books.write(), "--json").stdout)
    assert (document["rows"][0]["labels"]["provider"], document["rows"][0]["cost_delta_usd"]) == ("deep-infra", 0.5)


def test_the_newest_run_by_default_with_its_name_as_plain_text(books):
    books.add(1.0, scenario="[/red]\x1b[2J")
    result = quorum("costs", "--results-root", books.root)
    assert (result.returncode, "[/red]" in result.stdout, "\x1b" in result.stdout) == (0, True, False)


def test_an_unknown_target_is_one_line(tmp_path):
    result = quorum("costs", "nothing", cwd=tmp_path)
    assert (result.returncode, result.stdout, len(result.stderr.splitlines())) == (64, "", 1)


def test_a_batch_that_tsq_wrote():
    (batch,) = (shared_data("tsq-results") / "batches").iterdir()
    document = json.loads(quorum("costs", batch, "--json").stdout)
    first, total = document["rows"][0], document["aggregate"]
    assert (first["scenario"], first["coding"]["tokens_total"], first["wall_clock_ms"]) == ("a-pass", 9400, 5331)
    assert (first["coding"]["est_cost_usd"], first["gauntlet"]["est_cost_usd"]) == (0.016, 0.0093)
    assert (total["coding_cost_usd"], total["priced"], total["unpriced"], total["incomplete"]) == (0.048, 3, 2, True)
