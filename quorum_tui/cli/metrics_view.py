"""The text of `quorum metrics`."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from rich.console import Console
from rich.text import Text

from quorum_engine.analysis.comparison import chance, some
from quorum_engine.analysis.probe import Probe
from quorum_engine.analysis.scorecard import Assessment
from quorum_engine.analysis.summary import Rates, Summary
from quorum_engine.operations.metrics import ArmMetrics, Metrics
from quorum_tui.cli.columns import Row, print_columns
from quorum_tui.figures import MISSING, count, dollars, duration, percent, tokens
from quorum_tui.safe_text import safe_line

_MOST_ROWS = 30
_BAR = 21
_ROOM_FOR_BAR = 90


def show(console: Console, found: Metrics, *, by_scenario: bool, signals: Path | None) -> None:
    places = {one.label: place for place, one in enumerate(found.leaderboard)}
    arms = sorted(found.arms, key=lambda arm: places[arm.summary.label])
    summaries = [arm.summary for arm in arms]
    scenarios = list(dict.fromkeys(one.name for summary in summaries for one in summary.scenarios))
    size = f"{count(len(scenarios), 'scenario')} × {count(len(arms), 'arm')}"
    console.print(Text.assemble((safe_line(found.source.name), "bold"), "  ", size), soft_wrap=True)
    for summary in summaries if by_scenario else ():
        rows = [(one.name, *_rates(one, found.k), *_means(one)) for one in summary.scenarios]
        _section(console, (summary.label, *_rate_titles(found.k), "score", "cost", "tokens", "time"), rows)
    if not by_scenario and 1 < len(scenarios) <= _MOST_ROWS:
        _matrix(console, summaries, scenarios)
    _scorecard(console, arms)
    _buckets(console, arms)
    _leaderboard(console, summaries, found.k)
    console.print()
    for note in (note for arm in arms for note in _notes(arm)):
        console.print(Text.assemble(("! ", "yellow"), safe_line(note)))
    if signals:
        console.print(f"signals: {safe_line(str(signals))}", soft_wrap=True)
    console.print(safe_line(_sentence(summaries)))


def _section(console: Console, heading: Row, rows: Sequence[Row]) -> None:
    if rows:
        console.print()
        print_columns(console, heading, rows)


def _leaderboard(console: Console, summaries: Sequence[Summary], k: int) -> None:
    roomy = console.width >= _ROOM_FOR_BAR + max((len(one.label) for one in summaries), default=0)
    rows = [
        (
            one.label,
            *_rates(one, k),
            dollars(one.cost_per_pass_usd or None, one.lower_bound),
            duration(one.mean_seconds),
            _bar(one) if roomy else "",
        )
        for one in summaries
    ]
    _section(console, ("arm", *_rate_titles(k), "$/pass", "time", Text(f"0%{'100%':>{_BAR - 2}}")), rows)


def _rate_titles(k: int) -> Row:
    return "pass@1", "95% range", "passed", "⊘", f"pass@{k}", f"pass^{k}"


def _rates(one: Rates, k: int) -> Row:
    lost = Text(f"{one.indeterminate:,}" if one.indeterminate else "", "yellow")
    spread = f"{_whole(one.interval[0])}–{percent(one.interval[1])}" if one.runs else MISSING
    repeated = (percent(value if k > 1 else None) for value in (one.pass_at_k, one.pass_hat_k))
    return Text(percent(one.pass_at_1), "bold"), spread, f"{one.passes:,}/{one.runs:,}", lost, *repeated


def _means(one: Rates) -> Row:
    score = MISSING if one.mean_score is None else _whole(one.mean_score / 100)
    used = dollars(one.mean_cost_usd or None, one.lower_bound), tokens(round(one.mean_tokens or 0), one.lower_bound)
    return score, *used, duration(one.mean_seconds)


def _whole(share: float) -> str:
    return percent(share).removesuffix("%")


def _bar(one: Rates) -> Text:
    if one.pass_at_1 is None:
        return Text()
    low, high, at = (round(share * (_BAR - 1)) for share in (*one.interval, one.pass_at_1))
    inside = "━" * (at - low) + "●" + "━" * (high - at)
    return Text.assemble(("·" * low, "dim"), (inside, "cyan"), ("·" * (_BAR - 1 - high), "dim"))


def _matrix(console: Console, summaries: Sequence[Summary], scenarios: Sequence[str]) -> None:
    cells = [{one.name: _cell(one) for one in summary.scenarios} for summary in summaries]
    rows = [(name, *(column.get(name, MISSING) for column in cells)) for name in scenarios]
    _section(console, ("scenario", *(summary.label for summary in summaries)), rows)


def _cell(one: Rates) -> Text:
    colour = "dim" if not one.runs else "green" if one.passes == one.runs else "" if one.passes else "red"
    lost = f"⊘{one.indeterminate} " if one.indeterminate else ""
    return Text.assemble((lost, "yellow"), (f"{one.passes}/{one.runs}", colour))


def _scorecard(console: Console, arms: Sequence[ArmMetrics]) -> None:
    cards = [dict(_card(arm.assessment, arm.summary.lower_bound)) for arm in arms]
    titles = {title for card in cards for title, value in card.items() if value != MISSING}
    order = dict.fromkeys(title for card in cards for title in card)
    rows = [(title, *(card.get(title, MISSING) for card in cards)) for title in order if title in titles]
    _section(console, ("scorecard", *(arm.summary.label for arm in arms)), rows if len(rows) > 1 else ())


def _card(one: Assessment, lower_bound: bool) -> Iterator[tuple[str, str]]:
    for name, entry in one.scorecard.items():
        bound = "≤" if lower_bound and name == "trajectory_efficiency" and entry.value else ""
        yield _spoken(name) + (" (proxy)" if name in ("planning", "reflection") else ""), bound + percent(entry.value)
    yield "tool calls without error", percent(one.tool_success_rate)
    for name, value in (*one.dimensions.values.items(), ("weighted", one.dimensions.weighted)):
        yield f"self-reported: {_spoken(name)}", percent(value)
    total = one.trajectory_cost
    yield "total steps", f"{total['steps']:,}" if total["steps"] else MISSING
    yield "total tokens", tokens(round(total["tokens"] or 0), lower_bound)
    yield "total cache reads", tokens(round(total["cache_read_tokens"] or 0))
    yield "total cost", dollars(total["cost"] or None, lower_bound)
    yield "total time", duration((total["duration_ms"] or 0) / 1000)
    yield from _counted("not passed", one.triage)
    yield from _counted("error class", one.error_breakdown if one.error_breakdown.keys() != {"unknown"} else {})


def _counted(title: str, counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    return ((f"{title}: {_spoken(name)}", f"{number:,}") for name, number in counts.items())


def _spoken(name: str) -> str:
    return name.replace("_", " ")


def _buckets(console: Console, arms: Sequence[ArmMetrics]) -> None:
    probes = {arm.summary.label: arm.probe for arm in arms if arm.probe and arm.probe.sd}
    names = sorted({name for probe in probes.values() for name in probe.buckets})
    rows = [(name, *(_bucket(probe, name) for probe in probes.values())) for name in names[:_MOST_ROWS]]
    rows += [("spread (SD)", *(f"{probe.sd * 100:.1f} points" for probe in probes.values()))] if rows else []
    _section(console, ("bucket or tag", *probes), rows)
    if len(names) > _MOST_ROWS:
        console.print(f"--json lists all {len(names):,} buckets", style="dim")


def _bucket(probe: Probe, name: str) -> str:
    return f"{percent(one.pass_rate)} of {one.n:,}" if (one := probe.buckets.get(name)) else MISSING


def _notes(arm: ArmMetrics) -> Iterator[str]:
    one, probe = arm.summary, arm.probe
    if one.unavailable:
        why = next(iter(one.unavailable.values()))
        yield f"{one.label} was unavailable for {count(len(one.unavailable), 'scenario')}: {why}"
    if one.unfinished:
        yield f"{one.label} has {count(one.unfinished, 'unfinished run')}"
    if one.regraded:
        yield f"{one.label} has {count(one.regraded, 'regraded run')}; the newest grade counts"
    if one.curtailed:
        yield f"{one.label} was stopped early, so its rates are biased, and pass@k and pass^k are withheld"
    elif one.too_few_runs and one.k > 1:
        yield f"{one.label}: left out of pass@{one.k} and pass^{one.k} for too few runs: {some(one.too_few_runs)}"
    if one.changed_scenarios:
        yield f"{one.label} pools different versions of {some(one.changed_scenarios)}"
    if len(one.judges) > 1:
        yield f"{one.label} pools the verdicts of different judges: {some(one.judges)}"
    if probe and probe.p_value is not None and not probe.stable_variance_ok:
        yield f"{one.label} is unstable: its buckets differ by more than chance ({chance(probe.p_value)})"
    if probe and probe.consistent is False:
        yield f"{one.label}: pass rate and efficiency disagree in a bucket, by more than 10 points"


def _sentence(summaries: Sequence[Summary]) -> str:
    graded = [one for one in summaries if one.runs]
    if not graded:
        return "No run was graded, so there is no pass rate."
    best, *rivals = (one for one in graded if one.mode == graded[0].mode)
    low, high = map(percent, best.interval)
    said = f"{best.label} passes {percent(best.pass_at_1)} of the time, likely between {low} and {high}"
    if not rivals:
        return f"{said}."
    return f"{said}; `quorum compare` says whether it really differs from {rivals[0].label}."
