"""Which rows and columns of the grid show, and in what order."""

from collections.abc import Callable
from dataclasses import dataclass

from quorum_engine.campaign.state import BatchState, Cell, CellKey, Slot
from quorum_tui.viewing.live import LiveBatch

STATES = ("pass", "fail", "indeterminate", "running", "queued", "skipped", "quiet", "excluded")
FILTER_HINT = "text, tag:NAME, is:" + "|".join(STATES)


def _slots(state: BatchState, scenario: str) -> list[Slot]:
    return [slot for arm in state.arms for slot in state.cells[scenario, arm].slots]


def _trouble(state: BatchState, scenario: str) -> tuple[float, ...]:
    statuses = [slot.status for slot in _slots(state, scenario) if not slot.extra]
    return -statuses.count("fail"), -statuses.count("indeterminate")


def _cost(state: BatchState, scenario: str) -> tuple[float, ...]:
    return (-sum(run.spending.usd for slot in _slots(state, scenario) for run in slot.runs),)


def _time(state: BatchState, scenario: str) -> tuple[float, ...]:
    runs = (run for slot in _slots(state, scenario) for run in slot.runs)
    return (-max((run.finished - run.started for run in runs if run.finished), default=0),)


_RANKS: dict[str, Callable[[BatchState, str], tuple[float, ...]]] = {
    "failures": _trouble,
    "cost": _cost,
    "time": _time,
}
ORDERS = ("plan", *_RANKS, "name")


@dataclass
class Lens:
    batch: LiveBatch
    query: str = ""
    order: str = "plan"
    matching: set[CellKey] | None = None
    """As of the last `axes`; None without a query."""

    @property
    def moves(self) -> bool:
        """Whether an event can change what shows."""
        return self.order in _RANKS or "is:" in self.query.casefold()

    @property
    def names_unknown_state(self) -> bool:
        return any(not any(state.startswith(prefix) for state in STATES) for prefix in self._states)

    @property
    def _states(self) -> tuple[str, ...]:
        return tuple(word[3:] for word in self.query.casefold().split() if word.startswith("is:"))

    def admits(self, cell: CellKey) -> bool:
        return self.matching is None or cell in self.matching

    def cells(self) -> list[Cell]:
        """Those that match every word of the query; of several `is:` words, one is enough."""
        cells, states = list(self.batch.state.cells.values()), self._states
        for word in self.query.casefold().split():
            if not word.startswith("is:"):
                cells = self._named(cells, word)
        return [cell for cell in cells if self._is(cell, states)] if states else cells

    def axes(self) -> tuple[list[str], list[str]]:
        """Scenarios and arms."""
        state = self.batch.state
        scenarios, arms = list(state.scenarios), list(state.arms)
        self.matching = None
        if self.query:
            cells = self.cells()
            self.matching = {(cell.scenario, cell.arm) for cell in cells}
            scenarios, used = list(dict.fromkeys(cell.scenario for cell in cells)), {cell.arm for cell in cells}
            arms = [arm for arm in arms if arm in used]
        if self.order in _RANKS:
            scenarios.sort(key=lambda name: _RANKS[self.order](state, name))
        elif self.order == "name":
            scenarios.sort(key=str.casefold)
        return scenarios, arms

    def _named(self, cells: list[Cell], word: str) -> list[Cell]:
        state = self.batch.state
        infos = state.scenarios.values()
        if word.startswith("tag:"):
            names = {info.name for info in infos if any(tag.casefold().startswith(word[4:]) for tag in info.tags)}
            return [cell for cell in cells if cell.scenario in names]
        names = {info.name for info in infos if word in f"{info.name} {info.title}".casefold()}
        return [cell for cell in cells if cell.scenario in names or word in cell.arm.casefold()]

    def _is(self, cell: Cell, prefixes: tuple[str, ...]) -> bool:
        states: set[str] = {"excluded"} if cell.excluded else {slot.status for slot in cell.slots}
        if "running" in states and any(map(self.batch.quiet_for, cell.runs)):
            states.add("quiet")
        return any(state.startswith(prefixes) for state in states)
