"""Antigravity's tools for the scripted model."""

from pathlib import Path

from quorum_engine.agents.antigravity.tools import TOOLS
from quorum_engine.agents.plain_toolbox import PlainToolbox, bare_skill, with_args
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class AntigravityToolbox(PlainToolbox):
    tools = TOOLS
    required = {"Agent": {"TypeName": "self", "Role": "Helper"}}

    def __init__(self, skills: Path) -> None:
        self._skills = skills

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        if step.tool == "Skill":
            step = Step(tool="Read", args={"file_path": str(self._skills / bare_skill(step) / "SKILL.md")})
        elif step.tool == "AskUserQuestion":
            step = with_args(step, questions=[step.args])
        return super().call(step, offer)
