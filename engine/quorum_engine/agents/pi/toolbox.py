"""Pi's tools for the scripted model."""

from pathlib import Path

from quorum_engine.agents.pi.dialect import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class PiToolbox(PlainToolbox):
    tools = TOOLS
    required = {"Agent": {"agent": "worker"}}

    def __init__(self, skills: Path) -> None:
        self._skills = skills

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool == "Skill":
            return NativeCall("read", {"path": str(self._skills / bare_skill(step) / "SKILL.md")})
        if step.tool == "Edit":
            edit = {"oldText": step.args["old_string"], "newText": step.args["new_string"]}
            step = with_args(step, file_path=step.args["file_path"], edits=[edit])
        elif step.tool == "Agent":
            step = with_args(step, prompt=step.args["prompt"])
        return super().call(step, offer)
