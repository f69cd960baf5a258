"""Claude Code's tools for the scripted model. They are the canonical ones, with a few more required arguments."""

from collections.abc import Mapping
from typing import Any

from quorum_engine.agents.canonical import step_arguments
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class ClaudeToolbox:
    def calls(self, step: Step, offer: Offer) -> tuple[NativeCall, ...]:
        name, arguments = step.tool or "", step_arguments(step, offer)
        if name == "Agent":
            name = "Task" if "Task" in offer.tools and name not in offer.tools else name
            defaults = {"description": "Delegated task", "subagent_type": "general-purpose", "run_in_background": False}
            arguments = {**defaults, **arguments}
        elif name == "AskUserQuestion":
            options = [{"label": str(option), "description": str(option)} for option in arguments["options"]]
            question = {"question": arguments["question"], "header": "Question", "multiSelect": False}
            arguments = {"questions": [{**question, "options": options}]}
        return (NativeCall(name, arguments),)

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        return None

    def side_reply(self, body: Mapping[str, Any]) -> str | None:
        return None if body.get("tools") else '{"title": "Rehearsal"}'
