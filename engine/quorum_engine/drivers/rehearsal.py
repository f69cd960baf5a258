"""What the scripted model answers when it stands in for the QA model."""

from collections.abc import Sequence
from typing import Any

from quorum_engine.drivers.digest import STATES
from quorum_engine.gateway.scripted.neutral import Answer, Request, Responder
from quorum_engine.gateway.toolbox import NativeCall

NOT_JUDGED = "A script stood in for the judge: the criteria were not really judged."


def scripted_user(turns: Sequence[str]) -> Responder:
    """It sends each turn, and takes the first option of every menu."""

    def respond(request: Request) -> Answer:
        sent = sum(item.kind == "call" and item.text == "send" for item in request.items)
        state = request.last_result.partition("<evidence")[0]
        if STATES["asking"] in state:
            return call("answer", option=1)
        if STATES["working"] in state:
            return call("wait")
        return call("send", text=turns[sent]) if sent < len(turns) else call("finish")

    return respond


def scripted_judge(criteria: int, citations: Sequence[str]) -> Responder:
    finding = {"evidence": NOT_JUDGED, "citations": list(citations), "verdict": "pass"}
    findings = [{"criterion": number + 1, **finding} for number in range(criteria)]
    return lambda _: call("report", findings=findings, summary=NOT_JUDGED)


def call(tool: str, **arguments: Any) -> Answer:
    return Answer(calls=(NativeCall(tool, arguments),))
