"""Gemini CLI's tools for the scripted model."""

from collections.abc import Mapping
from typing import Any

from quorum_engine.agents.gemini.tools import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, as_questions, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class GeminiToolbox(PlainToolbox):
    tools = TOOLS
    required = {"Edit": {"instruction": "Make this change."}, "Agent": {"agent_name": "generalist"}}

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool == "Skill":
            step = with_args(step, skill=bare_skill(step))
        elif step.tool == "AskUserQuestion":
            step = with_args(step, questions=[{**as_questions(step).args["questions"][0], "type": "choice"}])
        return super().call(step, offer)

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        return NativeCall("complete_task", {"result": {"response": text}})

    def side_reply(self, body: Mapping[str, Any]) -> str | None:
        """Its side requests offer no tools and carry a schema, from which the scripted model makes up an answer."""
        return None
