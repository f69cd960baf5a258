"""The text of `quorum costs`. It pads its own columns, as a Rich table of 10,000 rows takes many seconds."""

from collections.abc import Callable, Sequence
from functools import lru_cache

from rich.cells import cell_len

from quorum_engine.analysis.costs import Aggregate, Row, SideCost
from quorum_tui.figures import MISSING, count, dollars, duration, percent, tokens
from quorum_tui.safe_text import safe_line

Columns = dict[str, Callable[[Row], str | None]]
UNPRICED = "unpriced"


def _cost(side: SideCost) -> str:
    return UNPRICED if side.unpriced else ("≥" if side.lower_bound else "") + dollars(side.est_cost_usd)


def _time(milliseconds: int | None) -> str:
    return duration(milliseconds and milliseconds / 1000)


def _cache_share(side: SideCost) -> str:
    read = side.tokens_cache_read or 0
    whole = read + (side.tokens_input or 0)
    return percent(read / whole if whole else None)


def _in_out(side: SideCost) -> str | None:
    return f"{tokens(side.tokens_input)}/{tokens(side.tokens_output)}" if side.tokens_total else None


_WHO: Columns = {"scenario": lambda r: r.scenario, "agent": lambda r: r.agent, "credential": lambda r: r.credential}
_LABELS: Columns = {
    "model": lambda r: r.labels.model if r.labels else r.coding.model,
    "provider": lambda r: r.labels.provider if r.labels else None,
    "quant": lambda r: r.labels.quantization if r.labels else None,
    "final": lambda r: r.final,
    "comparable": lambda r: "yes" if r.final == "pass" else None,
}
_PLAIN: Columns = {
    "cost": lambda r: None if r.mode == "offline" else _cost(r.coding),
    "tokens": lambda r: tokens(r.coding.tokens_total),
    "in/out": lambda r: _in_out(r.coding),
    "cache": lambda r: tokens(r.coding.tokens_cache_read),
}
_ATTESTED: Columns = {
    "charged": lambda r: UNPRICED if r.labels and r.charged_cost_usd is None else dollars(r.charged_cost_usd),
    "estimated": _PLAIN["cost"],
    "delta": lambda r: dollars(r.cost_delta_usd),
    "input": lambda r: tokens(r.coding.tokens_input),
    "cache create": lambda r: tokens(r.coding.tokens_cache_create),
    "cache read": lambda r: tokens(r.coding.tokens_cache_read),
    "cache read%": lambda r: _cache_share(r.coding),
    "output": lambda r: tokens(r.coding.tokens_output),
}
_TIMES: Columns = {"duration": lambda r: _time(r.coding.duration_ms), "wall": lambda r: _time(r.wall_clock_ms)}


def table(rows: Sequence[Row], with_gauntlet: bool) -> list[str]:
    """The heading, then a line for each row."""
    labelled = any(row.labels for row in rows)
    words = _WHO | (_LABELS if labelled else {})
    if any(row.plugin for row in rows):
        words["plugin"] = lambda r: r.plugin
    if any(row.mode != "live" for row in rows):
        words["mode"] = lambda r: r.mode
    figures = (_ATTESTED if labelled else _PLAIN) | _TIMES
    if with_gauntlet:
        figures["qa cost"] = lambda r: _cost(r.gauntlet) if r.gauntlet.is_present else None
    columns = [
        _padded([title, *(_shown(cell(row)) for row in rows)], right=title in figures)
        for title, cell in (words | figures).items()
    ]
    return ["  ".join(cells) for cells in zip(*columns, strict=True)]


def footer(total: Aggregate, with_gauntlet: bool) -> list[str]:
    runs = total.priced + total.unpriced
    cost = UNPRICED if total.coding_cost_usd is None and runs else dollars(total.coding_cost_usd)
    lines = [
        f"total {cost}, {tokens(total.coding_tokens)} tokens, {total.priced:,} priced, {total.unpriced:,} unpriced"
    ]
    if total.incomplete:
        known = "" if total.known_cost_usd is None else f"; what is known comes to {dollars(total.known_cost_usd)}"
        lines.append(f"incomplete: the cost of some runs is not known in full{known}")
    if with_gauntlet and (total.gauntlet_cost_usd is not None or total.gauntlet_incomplete):
        qa = UNPRICED if total.gauntlet_cost_usd is None else dollars(total.gauntlet_cost_usd)
        lines.append(f"QA agent, not in the total: {qa}{' (incomplete)' if total.gauntlet_incomplete else ''}")
    if not total.real_spend:
        lines.append("not real spend: no run here called a paid model")
    if total.left_out:
        lines.append(f"not real spend, so not in the total: {count(total.left_out, 'rehearsed or offline run')}")
    return lines


@lru_cache(maxsize=4096)
def _shown(text: str | None) -> str:
    return safe_line(text, 120) if text else MISSING


def _padded(cells: list[str], *, right: bool) -> list[str]:
    widths = {cell: cell_len(cell) for cell in set(cells)}
    widest = max(widths.values())
    gaps = {cell: " " * (widest - width) for cell, width in widths.items()}
    return [gaps[cell] + cell if right else cell + gaps[cell] for cell in cells]
