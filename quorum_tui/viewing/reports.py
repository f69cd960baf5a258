"""The parts of a verdict as blocks: checks, the judge's findings and cost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from quorum_engine.campaign.client import BatchClient
from quorum_engine.campaign.state import Run
from quorum_engine.contracts.terms import Mode
from quorum_engine.sandbox import layout
from quorum_tui import figures
from quorum_tui.viewing.conversation import cited_steps
from quorum_tui.viewing.document import Block, Line, Link, block, paragraphs
from quorum_tui.viewing.plain import size
from quorum_tui.viewing.steps import Step
from quorum_tui.viewing.wording import GLYPHS, spent

if TYPE_CHECKING:
    from quorum_engine.contracts.economics import Side
    from quorum_engine.contracts.verdict import CheckRecord, Verdict

_INDENT = [("  ", "")]
_DETAIL = [("  │ ", "faint")]
_LONGEST_DETAIL = 20_000
_REASON_ABOVE = 120
"""So much of a reason shows above the tabs of a small terminal."""
Part = tuple[list[Line], Link | None]


def _blocks(parts: list[Part]) -> list[Block]:
    return [block(index, lines, link) for index, (lines, link) in enumerate(parts)]


def _heading(title: str, remark: str = "") -> Line:
    return Line([(title, "bold")], tail=[(remark, "dim")] if remark else ())


def _glyph(status: str) -> list[tuple[str, str]]:
    glyph, ink = GLYPHS[status if status in ("pass", "fail") else "indeterminate"]
    return [(f"{glyph} ", ink)]


async def checks(client: BatchClient, run: Run) -> list[Block]:
    """Those that did not pass come first."""
    if (verdict := await client.verdict(run.id)) is None:
        return []
    parts: list[Part] = []
    for records, title in _check_groups(verdict):
        for index, record in enumerate(records):
            heading = [*([Line()] if parts else []), _heading(title, str(len(records)))] if index == 0 else []
            parts.append(([*heading, *_check(record)], None))
    if verdict.final != "pass" and ("; " in verdict.final_reason or len(verdict.final_reason) > _REASON_ABOVE):
        reason = paragraphs(verdict.final_reason[:_LONGEST_DETAIL], "", _INDENT)
        parts.append(([*([Line()] if parts else []), _heading("The reason in full"), *reason], None))
    if verdict.notes:
        notes = [line for note in verdict.notes for line in paragraphs(note, "dim", _INDENT)]
        parts.append(([*([Line()] if parts else []), _heading("Remarks"), *notes], None))
    if (output := await client.stat(run.id, layout.CHECK_OUTPUT)) and output.size:
        link = Line([("what the checks printed", "accent")], [("→ ", "accent")], [(size(output.size), "dim")])
        parts.append(([Line(), link], Link(layout.CHECK_OUTPUT)))
    return _blocks(parts)


def _check_groups(verdict: Verdict) -> Iterator[tuple[list[CheckRecord], str]]:
    records = verdict.checks
    yield [each for each in records if each.broken], "Broken"
    yield [each for each in records if not each.passed and not each.broken], "Failed"
    yield [each for each in records if each.passed and each.phase == "post"], "Passed"
    yield [each for each in records if each.passed and each.phase == "pre"], "Passed before the agent started"


def _check(record: CheckRecord) -> list[Line]:
    status = "broken" if record.broken else "pass" if record.passed else "fail"
    remarks = [f"weight {record.weight:g}"] * (record.weight != 1)
    remarks += ["pre-check"] * (record.phase == "pre" and not record.passed)
    tail = [(" · ".join(remarks), "dim")] if remarks else []
    detail = "" if record.passed else (record.detail or "").strip()[-_LONGEST_DETAIL:]
    return [Line([(record.line, "")], _glyph(status), tail, single=record.passed), *paragraphs(detail, "dim", _DETAIL)]


async def judgement(client: BatchClient, run: Run) -> list[Block]:
    verdict = await client.verdict(run.id)
    if verdict is None or (judge := verdict.gauntlet) is None:
        return []
    steps = await cited_steps(client, run.id, (name for each in judge.criteria for name in each.citations))
    opening = Line([(f"The judge's finding: {judge.status}", "bold")], _glyph(judge.status))
    parts: list[Part] = [([opening, *paragraphs(judge.summary, "", _INDENT)], None)]
    for criterion in judge.criteria:
        claim = Line([(criterion.criterion, "")], _glyph(criterion.verdict))
        parts.append(([Line(), claim, *paragraphs(criterion.evidence, "dim", _INDENT)], None))
        parts += [_citation(name, steps.get(name)) for name in criterion.citations]
    if judge.reasoning:
        parts.append(([Line(), _heading("Reasoning"), *paragraphs(judge.reasoning, "dim", _INDENT)], None))
    return _blocks(parts)


def _citation(name: str, step: Step | None) -> Part:
    arrow = [("  → ", "accent")]
    if step:
        return [Line(step.summary(), arrow, single=True)], Link(layout.SESSION, step.key)
    if name.startswith("file:"):
        path = name.removeprefix("file:")
        return [Line([("file   ", "tool"), (path, "")], arrow, single=True)], Link(f"{layout.WORKDIR}/{path}")
    return [Line([(f"{name} is not in the session", "dim")], [("  ? ", "dim")])], None


async def cost(client: BatchClient, run: Run, mode: Mode) -> list[Block]:
    verdict = await client.verdict(run.id) if run.outcome else None
    economics, real = verdict.economics if verdict else None, mode == "live"
    total = spent(run.spending) or figures.MISSING if real else f"nothing: this run is {mode}"
    facts = [("spent" if run.outcome else "spent so far", total)]
    if run.spending.tokens:
        facts.append(("tokens", f"{run.spending.tokens.total:,}"))
    if outcome := run.outcome:
        facts += [
            ("time", figures.duration(outcome.seconds)),
            ("agent's time", figures.duration(outcome.agent_seconds)),
        ]
        counts = (
            ("turns", outcome.turns),
            ("files changed", outcome.changed_files),
            ("diff lines", outcome.diff_lines),
        )
        facts += [(name, f"{number:,}") for name, number in counts if number is not None]
    parts: list[Part] = [([_heading("This run"), *map(_fact, facts)], None)]
    for title, side in (
        (("Coding agent", economics.coding_agent), ("QA agent", economics.gauntlet)) if economics else ()
    ):
        if side:
            parts.append(([Line(), *_side(title, side, real)], None))
    if real and economics and economics.pricing_asof:
        parts.append(([Line(), Line([(f"Estimated from prices of {economics.pricing_asof}.", "dim")])], None))
    return _blocks(parts)


def _fact(fact: tuple[str, str]) -> Line:
    return Line([(fact[1], "")], [(f"  {fact[0]:<15}", "dim")])


def _side(title: str, side: Side, real: bool) -> Iterator[Line]:
    yield _heading(title)
    if real:
        yield _fact(("cost", figures.dollars(side.est_cost_usd, side.has_unpriced_model or side.uncounted is not None)))
    tokens = side.tokens
    buckets = {"input": tokens.input, "cache write": tokens.cache_create, "cache read": tokens.cache_read}
    for name, count in (buckets | {"output": tokens.output}).items() if tokens.total else ():
        bar = "━" * round(20 * count / tokens.total)
        yield Line([(f"{count:>11,}  ", ""), (bar, "accent")], [(f"  {name:<15}", "dim")], single=True)
    for model in side.models:
        price = f", {figures.dollars(model.est_cost_usd) if model.est_cost_usd is not None else 'no known price'}"
        yield _fact(("model", f"{model.model}: {figures.tokens(model.tokens.total)} tokens{price if real else ''}"))
    if real and side.openrouter:
        yield _fact(("charged", f"{figures.dollars(side.openrouter.charged_cost_usd)} by OpenRouter"))


async def files(client: BatchClient, run: Run) -> list[Block]:
    return _blocks(
        [
            ([Line([(file.path, "")], tail=[(size(file.size), "dim")], single=True)], Link(file.path))
            for file in await client.files(run.id)
        ]
    )
