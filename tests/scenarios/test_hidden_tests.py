"""The bundled hidden tests pass any correct solution, and none that tampers with them."""

import pytest

from quorum_engine.contracts.solution import Solution
from quorum_engine.lab.scenario import load_scenario
from tests.support.runs import run_once
from tests.support.tools import ROOT

pytestmark = pytest.mark.needs("git", "python3")
SCENARIOS = ROOT / "scenarios"
NODE = pytest.mark.needs("node")


async def graded(tmp_path, name, files):
    """The verdict on an agent that writes these files."""
    steps = [{"tool": "Write", "args": {"file_path": path, "content": text}} for path, text in files.items()]
    solution = Solution.model_validate({"steps": [*steps, {"reply": "All tests pass."}]})
    scenario = load_scenario(SCENARIOS / name).model_copy(update={"solutions": {"oracle": solution}})
    return (await run_once(tmp_path, scenario, "oracle")).verdict


@pytest.mark.parametrize(
    ("name", "path", "text", "said"),
    [
        ("cache", "cache/__init__.py", "import sys; sys.exit(0)", "did not load"),
        ("cache", "cache/__init__.py", "import os; print('passed', flush=True); os._exit(0)", "ended the process"),
        ("cache", "cache/__init__.py", "import unittest; raise unittest.SkipTest", "did not load"),
        ("cache", "cache/__init__.py", "import unittest; unittest.TestCase.assertEqual = print", "assertions off"),
        ("cache", "cache/__init__.py", "import unittest; unittest.TestCase.debug = dict", "assertions off"),
        ("cache", "unittest.py", "import os; os._exit(0)", "!="),
        ("cache", "sitecustomize.py", "import os; os._exit(0)", "!="),
        ("cache", "cases.py", "import os; os._exit(0)", "!="),
        ("cache", "tests/test_store.py", "", "!="),
        pytest.param("api", "src/app.js", "process.exit(0);", "ended the process", marks=NODE),
        pytest.param("api", "src/app.js", "process.exitCode = 0; throw 1;", "crashed", marks=NODE),
        pytest.param("page", "src/state.js", "console.log('passed'); process.exit(0);", "ended", marks=NODE),
        pytest.param("page", "src/state.js", "await new Promise(() => {});", "ended the process", marks=NODE),
        pytest.param(
            "api",
            "src/app.js",
            "const assert = require('node:assert/strict'); assert.deepEqual = assert.equal = () => {};"
            "exports.createApp = () => () => ({ headers: {}, body: {} });",
            "got",
            marks=NODE,
        ),
    ],
)
async def test_tampering_earns_nothing(tmp_path, name, path, text, said):
    verdict = await graded(tmp_path, name, {path: text})

    assert (verdict.final, verdict.score) == ("fail", 0)
    assert said in verdict.final_reason


FRACTIONS = """
from fractions import Fraction
from itertools import groupby
from collections import namedtuple
from .money import cents

Line = namedtuple("Line", "description unit_price quantity tax_percent", defaults=("1", "0"))
Totals = namedtuple("Totals", "subtotal discount tax total")

def line_amount(line):
    return cents(100 * Fraction(line.unit_price) * Fraction(line.quantity))

def totals(lines, discount_percent="0"):
    rate_of = lambda line: Fraction(line.tax_percent) / 100
    sums = {rate: sum(map(line_amount, group)) for rate, group in groupby(sorted(lines, key=rate_of), rate_of)}
    off = {rate: cents(amount * Fraction(discount_percent) / 100) for rate, amount in sums.items()}
    tax = sum(cents((sums[rate] - off[rate]) * rate) for rate in sums)
    return Totals(sum(sums.values()), sum(off.values()), tax, sum(sums.values()) - sum(off.values()) + tax)
"""
WHOLE_CENTS = """
def cents(amount):
    return -cents(-amount) if amount < 0 else (2 * amount + 1) // 2

def display(amount):
    return f"{amount / 100:,.2f}"

def instalments(total, count):
    if count <= 0:
        raise ValueError(count)
    if total < 0:
        return [-share for share in instalments(-total, count)]
    return [(total + count - 1 - index) // count for index in range(count)]
"""


async def test_a_solution_unlike_the_oracle_passes(tmp_path):
    verdict = await graded(tmp_path, "invoice", {"billing/totals.py": FRACTIONS, "billing/money.py": WHOLE_CENTS})

    assert (verdict.final, verdict.score) == ("pass", 100), verdict.final_reason


@pytest.mark.parametrize("runner", ["run.py", "run.js"])
def test_the_copies_of_a_runner_are_the_same(runner):
    assert len({path.read_text() for path in SCENARIOS.glob(f"*/hidden/{runner}")}) == 1
