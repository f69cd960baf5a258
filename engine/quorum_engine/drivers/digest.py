"""A short account, for the QA user, of what the agent did since it last looked."""

from collections import Counter
from collections.abc import Sequence

from quorum_engine.contracts.session import MAIN, Activity, Call, Said, SessionEvent
from quorum_engine.drivers.quoting import arguments_text, clipped, margined, word

STATES: dict[Activity, str] = {
    "starting": "The agent is starting.",
    "idle": "The agent has ended its turn.",
    "asking": "The agent shows a menu and waits for your answer.",
    "working": "The agent is still at work.",
}
_STEPS = 30
_LAST_REPLY, _REPLY, _CALL = 16_000, 1200, 160


def digest(events: Sequence[SessionEvent]) -> str:
    """What a person at the terminal would have followed: replies and calls, without tool output or reasoning."""
    steps = [
        event
        for event in events
        if type(event) is Call or (type(event) is Said and event.thread == MAIN and not event.reasoning)
    ]
    last = next((step for step in reversed(steps) if type(step) is Said), None)
    early = steps[:-_STEPS]
    shown = [*(step for step in early if step is last), *steps[-_STEPS:]]
    tally = Counter(word(step.name) if isinstance(step, Call) else "reply" for step in early if step is not last)
    counts = ", ".join(f"{count} {name}" for name, count in tally.most_common(_STEPS))
    lines = [f"(earlier steps that are left out: {counts})"] if tally else []
    for step in shown:
        if isinstance(step, Call):
            who = "called" if step.thread == MAIN else "a subagent called"
            lines.append(f"{who} {word(step.name)}: {' '.join(clipped(arguments_text(step.arguments), _CALL).split())}")
        else:
            lines.append(f"said:\n{margined(clipped(step.text, _LAST_REPLY if step is last else _REPLY))}")
    return "\n".join(lines)
