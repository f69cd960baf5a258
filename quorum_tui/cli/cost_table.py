"""The text of `quorum costs`. It pads its own columns, as a Rich table of 10,000 rows takes many seconds."""

from collections.abc import Callable, Mapping
from typing import Any

from rich.cells import cell_len

from quorum_tui.figures import MISSING, count, dollars, duration, percent, tokens
from quorum_tui.safe_text import safe_line

Columns = Mapping[str, Any]
Shown = dict[str, list[str]]
UNPRICED = "unpriced"


def table(runs: Columns, with_gauntlet: bool) -> list[str]:
    """The heading, then a line for each run."""
    labelled = any(runs["labels"])
    words = {name: runs[name] for name in ("scenario", "agent", "credential")} | (_labels(runs) if labelled else {})
    if any(runs["plugin"]):
        words["plugin"] = runs["plugin"]
    if set(runs["mode"]) - {"live"}:
        words["mode"] = runs["mode"]
    figures = _attested(runs) if labelled else _plain(runs)
    figures |= {"duration": _each(_time, runs["coding"]["duration_ms"]), "wall": _each(_time, runs["wall_clock_ms"])}
    if with_gauntlet:
        figures["qa cost"] = _qa_costs(runs["gauntlet"])
    columns = [_padded([title, *_each(_word, cells)], right=False) for title, cells in words.items()]
    columns += [_padded([title, *cells], right=True) for title, cells in figures.items()]
    return list(map("  ".join, zip(*columns, strict=True)))


def footer(total: Mapping[str, Any], with_gauntlet: bool) -> list[str]:
    priced, unpriced, qa_usd = total["priced"], total["unpriced"], total["gauntlet_cost_usd"]
    cost = UNPRICED if total["coding_cost_usd"] is None and priced + unpriced else dollars(total["coding_cost_usd"])
    lines = [f"total {cost}, {tokens(total['coding_tokens'])} tokens, {priced:,} priced, {unpriced:,} unpriced"]
    if total["incomplete"]:
        known_usd = total["known_cost_usd"]
        known = "" if known_usd is None else f"; what is known comes to {dollars(known_usd)}"
        lines.append(f"incomplete: the cost of some runs is not known in full{known}")
    if with_gauntlet and (qa_usd is not None or total["gauntlet_incomplete"]):
        qa = UNPRICED if qa_usd is None else dollars(qa_usd)
        lines.append(f"QA agent, not in the total: {qa}{' (incomplete)' if total['gauntlet_incomplete'] else ''}")
    if not total["real_spend"]:
        lines.append("not real spend: no run here called a paid model")
    if total["left_out"]:
        lines.append(f"not real spend, so not in the total: {count(total['left_out'], 'rehearsed or offline run')}")
    return lines


def _labels(runs: Columns) -> dict[str, list[str | None]]:
    labels, models = runs["labels"], runs["coding"]["model"]
    return {
        "model": [one["model"] if one else model for one, model in zip(labels, models, strict=True)],
        "provider": [one and one["provider"] for one in labels],
        "quant": [one and one["quantization"] for one in labels],
        "final": runs["final"],
        "comparable": ["yes" if final == "pass" else None for final in runs["final"]],
    }


def _plain(runs: Columns) -> Shown:
    coding = runs["coding"]
    in_out = zip(
        coding["tokens_total"], *(_each(tokens, coding[f"tokens_{way}"]) for way in ("input", "output")), strict=True
    )
    return {
        "cost": _agent_costs(runs),
        "tokens": _each(tokens, coding["tokens_total"]),
        "in/out": [f"{taken}/{given}" if total else MISSING for total, taken, given in in_out],
        "cache": _each(tokens, coding["tokens_cache_read"]),
    }


def _attested(runs: Columns) -> Shown:
    coding = runs["coding"]
    charges = zip(runs["labels"], runs["charged_cost_usd"], coding["lower_bound"], strict=True)
    return {
        "charged": [UNPRICED if labels and usd is None else dollars(usd, cut) for labels, usd, cut in charges],
        "estimated": _agent_costs(runs),
        "delta": _each(dollars, runs["cost_delta_usd"]),
        "input": _each(tokens, coding["tokens_input"]),
        "cache create": _each(tokens, coding["tokens_cache_create"]),
        "cache read": _each(tokens, coding["tokens_cache_read"]),
        "cache read%": list(map(_cache_share, coding["tokens_cache_read"], coding["tokens_input"])),
        "output": _each(tokens, coding["tokens_output"]),
    }


def _agent_costs(runs: Columns) -> list[str]:
    costs = zip(runs["mode"], _costs(runs["coding"]), strict=True)
    return [MISSING if mode == "offline" else cost for mode, cost in costs]


def _qa_costs(side: Columns) -> list[str]:
    costs = zip(side["tokens_total"], side["known_cost_usd"], _costs(side), strict=True)
    return [MISSING if used is None and usd is None else cost for used, usd, cost in costs]


def _costs(side: Columns) -> list[str]:
    costs = zip(side["unpriced"], side["lower_bound"], side["est_cost_usd"], strict=True)
    return [UNPRICED if unpriced else dollars(usd, cut) for unpriced, cut, usd in costs]


def _cache_share(read: int | None, fresh: int | None) -> str:
    whole = (read or 0) + (fresh or 0)
    return percent((read or 0) / whole if whole else None)


def _time(milliseconds: int | None) -> str:
    return duration(milliseconds and milliseconds / 1000)


def _word(text: str | None) -> str:
    return safe_line(text, 120) if text else MISSING


def _each(show: Callable[[Any], str], values: list[Any]) -> list[str]:
    """Works out each distinct value once."""
    shown = {value: show(value) for value in set(values)}
    return list(map(shown.__getitem__, values))


def _padded(cells: list[str], *, right: bool) -> list[str]:
    widths = {cell: cell_len(cell) for cell in set(cells)}
    widest = max(widths.values())

    def pad(cell: str) -> str:
        gap = " " * (widest - widths[cell])
        return gap + cell if right else cell + gap

    return _each(pad, cells)
