"""OpenCode's tools for the scripted model. With a GPT model, `apply_patch` takes the place of `write` and `edit`."""

from quorum_engine.agents.canonical import as_patch
from quorum_engine.agents.opencode.dialect import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, as_questions, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class OpenCodeToolbox(PlainToolbox):
    tools = TOOLS
    required = {"Agent": {"description": "Delegated task", "subagent_type": "general"}}

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool in ("Write", "Edit") and "apply_patch" in offer.tools:
            return NativeCall("apply_patch", {"patchText": as_patch(step, offer)})
        if step.tool == "Skill":
            step = with_args(step, skill=bare_skill(step))
        elif step.tool == "Agent":
            step = with_args(step, prompt=step.args["prompt"])
        elif step.tool == "AskUserQuestion":
            step = as_questions(step)
        return super().call(step, offer)
