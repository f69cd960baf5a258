"""Copilot's tools for the scripted model. With a GPT model, `apply_patch` takes the place of `create` and `edit`."""

from quorum_engine.agents.canonical import as_patch
from quorum_engine.agents.copilot.dialect import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class CopilotToolbox(PlainToolbox):
    tools = TOOLS
    required = {
        "Bash": {"description": "Run a command", "initial_wait": 600},
        "Agent": {"description": "Delegated task", "agent_type": "general-purpose", "name": "worker"},
    }

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool in ("Write", "Edit") and "apply_patch" in offer.tools:
            return NativeCall("apply_patch", as_patch(step, offer))
        if step.tool == "Write" and (offer.cwd / step.args["file_path"]).exists():
            pass
        if step.tool == "Skill":
            step = with_args(step, skill=bare_skill(step))
        elif step.tool == "Agent":
            mode = "background" if step.args.get("run_in_background") else "sync"
            step = with_args(step, prompt=step.args["prompt"], mode=mode)
        return super().call(step, offer)
