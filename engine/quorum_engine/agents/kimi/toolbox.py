"""Kimi's tools for the scripted model."""

from quorum_engine.agents.kimi.dialect import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, as_questions, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class KimiToolbox(PlainToolbox):
    tools = TOOLS
    required = {"Agent": {"description": "Delegated task", "subagent_type": "coder"}}

    def __init__(self, plugin_id: str | None) -> None:
        """A skill of a registered plugin loads only as `plugin:skill`."""
        self._prefix = f"{plugin_id}:" if plugin_id else ""

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool == "Skill":
            step = with_args(step, skill=self._prefix + bare_skill(step))
        elif step.tool == "Agent":
            step = with_args(
                step, prompt=step.args["prompt"], run_in_background=bool(step.args.get("run_in_background"))
            )
        elif step.tool == "AskUserQuestion":
            step = as_questions(step)
        return super().call(step, offer)
