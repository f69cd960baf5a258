"""The toolbox of a CLI whose tools differ from the canonical ones mostly in name."""

from collections.abc import Mapping
from typing import Any

from quorum_engine.agents.canonical import ToolTable
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class PlainToolbox:
    tools: ToolTable
    required: Mapping[str, Mapping[str, object]] = {}
    """By canonical tool, the native arguments that a step does not give."""

    def calls(self, step: Step, offer: Offer) -> tuple[NativeCall, ...]:
        call = self.call(step, offer)
        return (call,) if call else ()

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        return self.tools.native(step, offer, **self.required.get(step.tool or "", {}))

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        return None

    def side_reply(self, body: Mapping[str, Any]) -> str | None:
        return None if body.get("tools") else "Rehearsal"


def with_args(step: Step, **args: object) -> Step:
    return step.model_copy(update={"args": args})


def as_questions(step: Step) -> Step:
    """An AskUserQuestion step in the form that holds a list of questions."""
    options = [{"label": str(option), "description": str(option)} for option in step.args["options"]]
    return with_args(step, questions=[{"question": step.args["question"], "header": "Question", "options": options}])


def bare_skill(step: Step) -> str:
    return str(step.args["skill"]).rpartition(":")[2]
