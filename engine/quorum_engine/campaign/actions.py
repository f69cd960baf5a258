"""Which slots a command would affect. The engine acts on this, and a face confirms with it."""

from collections import Counter
from collections.abc import Iterable

from quorum_engine.campaign.state import BatchState, CellKey, Slot
from quorum_engine.contracts.control import Rerun, Selecting, Start, Stop
from quorum_engine.contracts.errors import CUT_SHORT_CAUSES
from quorum_engine.contracts.journal import Ticket


def affected(state: BatchState, command: Start | Stop | Rerun) -> list[Ticket]:
    """In launch order: round by round, so that arms are interleaved."""
    slots = _selected(state, command)
    match command:
        case Start():
            tickets = [slot.ticket for slot in slots if _can_start(slot, command.everything)]
        case Stop():
            tickets = [slot.ticket for slot in slots if slot.status in ("running", "queued") or _may_be_at_work(slot)]
        case Rerun():
            tickets = _reruns(state, slots, command)
    return sorted(tickets, key=lambda ticket: ticket.slot)


def is_cut_short(slot: Slot) -> bool:
    """Whether the slot's newest run was ended before it could have a result."""
    outcome = slot.runs[-1].outcome
    return outcome is not None and outcome.cause in CUT_SHORT_CAUSES


def _may_be_at_work(slot: Slot) -> bool:
    return bool(slot.runs) and slot.runs[-1].is_lost and slot.runs[-1].phase != "stopping"


def is_unfinished(state: BatchState) -> bool:
    """Whether a planned run has not had its attempt."""
    cut = (is_cut_short(slot) for slot in state.slots() if slot.status == "indeterminate" and not slot.extra)
    return bool(state.busy or state.tally["skipped"] or (state.tally["indeterminate"] and any(cut)))


def _selected(state: BatchState, selection: Selecting) -> list[Slot]:
    if selection.everything:
        return list(state.slots())
    chosen = {slot.ticket: slot for key in selection.cells for slot in _slots(state, key)}
    for ticket in selection.tickets:
        chosen.update((slot.ticket, slot) for slot in _slots(state, ticket[:2]) if slot.ticket == ticket)
    return list(chosen.values())


def _slots(state: BatchState, key: CellKey) -> list[Slot]:
    return state.cells[key].slots if key in state.cells else []


def _can_start(slot: Slot, everything: bool) -> bool:
    if slot.status == "queued":
        return not everything
    if everything and slot.holdup == "settled":
        return False
    if slot.status == "indeterminate":
        return slot.holdup is not None or is_cut_short(slot)
    return slot.status == "skipped"


def _reruns(state: BatchState, slots: Iterable[Slot], command: Rerun) -> list[Ticket]:
    wanted = command.only or ("pass", "fail", "indeterminate")
    done = [slot for slot in slots if slot.status in wanted and not (slot.extra and command.only)]
    again = [slot.ticket for slot in done if slot.status == "indeterminate"]
    extras = Counter(slot.ticket[:2] for slot in done if slot.status != "indeterminate")
    if not (command.only or command.tickets):  # one more try of the cell, not one of each of its repeats
        mended = {ticket[:2] for ticket in again}
        extras = Counter(key for key in extras if key not in mended)
    for key, count in extras.items():
        again += [Ticket(*key, len(state.cells[key].slots) + offset) for offset in range(count)]
    return again
