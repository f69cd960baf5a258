"""The bar at the top, with the batch's figures, and the bar at the bottom, with the keys."""

from textual.binding import Binding
from textual.strip import Strip

from quorum_engine.campaign.state import BatchState
from quorum_tui import figures
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.live import LiveBatch
from quorum_tui.viewing.spans import Span, Spans, clip, joined, width_of, within
from quorum_tui.viewing.wording import at_rest, progress, stopwatch, tallied
from quorum_tui.widgets.panel import Panel

_BADGE = (" quorum ", "inverse on-accent")
_GAP = ("   ", "")


class KeyBar(Panel):
    def __init__(self) -> None:
        super().__init__()
        self._groups: list[list[Binding]] = []

    def offer(self, groups: list[list[Binding]]) -> None:
        """The last group stands at the right, and the others give way to it."""
        self._groups = groups
        self.redraw()

    def draw(self) -> list[Strip]:
        *groups, last = [[_hint(each) for each in group if each.show] for group in self._groups or [[]]]
        tail = [*joined(last, ("  ", "")), (" ", "")]
        ranked = [(-rank / len(group), hint) for group in groups for rank, hint in enumerate(group)]
        hints = within(ranked, self.size.width - width_of(tail) - 3, ("  ", ""))
        return [self.row([(" ", ""), *hints], self.size.width, tail, "on-bar")]


def _hint(binding: Binding) -> list[Span]:
    name = binding.key.split(",")[0]
    click = f"@app.simulate_key({name!r})"
    return [
        ((binding.key_display or name).split()[0], f"accent bold{click}"),
        (f" {binding.description}", f"dim{click}"),
    ]


class BatchHeader(Panel):
    """One row of figures, and one more for whatever holds the batch back."""

    def __init__(self, live: LiveBatch) -> None:
        super().__init__()
        self.live = live

    @property
    def rows_needed(self) -> int:
        return 1 + bool(self.live.ready and self._alerts())

    def draw(self) -> list[Strip]:
        width = self.size.width
        if not self.live.ready:
            return [self.row([_BADGE, ("  opening the batch…", "dim")], width, ground="on-bar")]
        tail = [("read-only ", "indeterminate")] if self.live.read_only else []
        parts = within(self._figures(), width - width_of([_BADGE, *tail]) - 3, _GAP if width > 100 else ("  ", ""))
        alerts = [(" ", ""), *joined(self._alerts(), _GAP)]
        return [self.row([_BADGE, ("  ", ""), *parts], width, tail, "on-bar"), self.row(alerts, width, ground="on-bar")]

    def _figures(self) -> list[tuple[int, Spans]]:
        state = self.live.state
        tally = state.tally
        return [
            (2, clip([(state.opened.title or state.id, "bold")], 32)),
            (4, progress(tally, 24 if self.size.width > 140 else 10)),
            (9, [(f"{tally.settled - tally['skipped']:,}/{tally.total():,}", "")]),
            (8, tallied(state, tally, "queued")),
            (7, _spend(state)),
            (6, self._time()),
            (3, [(figures.count(state.jobs, "job"), "dim")] if self.live.working else []),
            (1, _hosts(state) if self.live.working else []),
        ]

    def _time(self) -> Spans:
        state = self.live.state
        if not self.live.working:
            return [at_rest(state)]
        if not state.queue and all(run.phase == "stopping" for run in state.running.values()):
            return [("stopping", "indeterminate")]
        left = state.seconds_left(self.live.clock())
        return [(f"~{figures.duration(max(left, 10))} left", "dim")] if left else []

    def _alerts(self) -> list[Spans]:
        state, now = self.live.state, self.live.clock()
        steers = not self.live.read_only
        alerts: list[Spans] = []
        if state.engine == "lost" and state.busy:
            alerts.append([("! The engine died.", "fail bold"), (" S resumes the batch." * steers, "")])
        if state.paused and state.engine == "up":
            alerts.append([("‖ The queue is paused.", "indeterminate bold"), (" P lets it go on." * steers, "")])
        if state.rationed and self.live.working:
            alerts.append(
                [("‖ Runs wait: those in flight may need the budget.", "indeterminate"), (" B raises it." * steers, "")]
            )
        for host in state.hosts.values() if self.live.working else ():
            if host.status in ("installing", "away", "lost"):
                ink = "dim" if host.status == "installing" else "indeterminate bold"
                alerts.append([(f"! {safe_line(host.host)} is {host.status}: ", ink), (safe_line(host.detail), "")])
        for limiter, until in state.cooling.items() if self.live.working else ():
            if until > now:
                arms = (arm for arm in state.arms.values() if arm.limiter == limiter)
                names = ", ".join(sorted({arm.credential or arm.agent for arm in arms})) or limiter
                alerts.append([(f"‖ {names} is rate-limited for {stopwatch(until - now)}", "indeterminate")])
        return alerts


def _spend(state: BatchState) -> Spans:
    if not state.real_money:
        return [(" and ".join(sorted({arm.mode for arm in state.arms.values()})) + ", no spend", "dim")]
    if state.unpriced_runs and not state.spent_usd:
        return [("cost unknown", "indeterminate")]
    spent = figures.dollars(state.spent_usd, bool(state.unpriced_runs))
    if state.budget_usd is None:
        return [(spent, "")]
    ink = "indeterminate bold" if state.spent_usd >= 0.9 * state.budget_usd else ""
    return [(spent, ink), (f" of {figures.dollars(state.budget_usd).removesuffix('.00')}", "dim")]


def _hosts(state: BatchState) -> Spans:
    hosts = [run.host for run in state.running.values()]
    names = sorted({*hosts, *(name for name, host in state.hosts.items() if host.status == "up")})
    return joined([[(f"{host} ", "dim"), (f"●{hosts.count(host)}", "running")] for host in names], (" ", ""))
