"""The runs that did not pass, grouped by cause. The groups are kept up as slots change."""

import re
from collections.abc import Container, Iterable

from quorum_engine.campaign.state import BatchState, CellKey, Run
from quorum_engine.contracts.journal import Ticket
from quorum_tui.safe_text import safe_line
from quorum_tui.viewing.document import Line
from quorum_tui.viewing.wording import GLYPHS, fault, label

Kind = tuple[str, str, str]
"""The verdict, its triage label, and whose fault that is."""


_FAILED_CHECKS = re.compile(r"\d+ of \d+ post-checks failed: (.+?)(?: \([^()]*\))?", re.DOTALL)


def _gist(reason: str) -> str:
    """Runs that first failed the same check belong together, however many more they failed."""
    return found[1] if (found := _FAILED_CHECKS.fullmatch(reason)) else reason


class Causes:
    def __init__(self) -> None:
        self.groups: dict[Kind, dict[str, dict[Ticket, Run]]] = {}
        """By kind, and then by reason."""
        self._filed: dict[Ticket, tuple[Kind, str]] = {}

    def __len__(self) -> int:
        return len(self._filed)

    def update(self, state: BatchState, tickets: Iterable[Ticket], within: Container[CellKey] | None = None) -> bool:
        """Says whether a group changed. Runs of cells that are not `within` are left out."""
        changed = False
        for ticket in tickets:
            slot = state.slot(ticket)
            shows = slot.status in ("fail", "indeterminate") and (within is None or ticket[:2] in within)
            run = slot.counted if shows else None
            outcome = run.outcome if run else None
            if ticket in self._filed:
                changed = True
                self._remove(ticket)
            if run and outcome:
                changed = True
                kind, reason = self._filed[ticket] = (
                    (outcome.final, label(outcome), fault(outcome)),
                    _gist(outcome.reason),
                )
                self.groups.setdefault(kind, {}).setdefault(reason, {})[ticket] = run
        return changed

    def reasons(self, kind: Kind) -> list[str]:
        """The commonest first."""
        return [reason for _, reason in sorted((-len(runs), reason) for reason, runs in self.groups[kind].items())]

    def heading(self, kind: Kind) -> Line:
        final, label, fault = kind
        spans = [GLYPHS[final], (f" {label}", f"{final} bold"), (" · ", "faint"), (fault, "dim")]
        return Line(spans, tail=[(f"{sum(map(len, self.groups[kind].values())):,}", "dim")], single=True)

    def line(self, kind: Kind, reason: str, longest: int) -> Line:
        return Line([(safe_line(reason, longest), "")], [(f"{len(self.groups[kind][reason]):>3}× ", "bold")])

    def _remove(self, ticket: Ticket) -> None:
        kind, reason = self._filed.pop(ticket)
        reasons = self.groups[kind]
        del reasons[reason][ticket]
        if not reasons[reason]:
            del reasons[reason]
        if not reasons:
            del self.groups[kind]
