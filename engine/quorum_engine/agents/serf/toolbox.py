"""Serf's tools for the scripted model."""

from quorum_engine.agents.canonical import as_patch
from quorum_engine.agents.plain_toolbox import PlainToolbox
from quorum_engine.agents.serf.tools import REPLY_TOOL, TOOLS
from quorum_engine.contracts.solution import Step
from quorum_engine.gateway.toolbox import NativeCall, Offer


class SerfToolbox(PlainToolbox):
    tools = TOOLS

    def call(self, step: Step, offer: Offer) -> NativeCall | None:
        call = super().call(step, offer)
        if call is None and step.tool in ("Write", "Edit"):
            return NativeCall("apply_patch", {"patch": as_patch(step, offer)})
        return call

    def subagent_reply(self, text: str, offer: Offer) -> NativeCall | None:
        return NativeCall(REPLY_TOOL, {"message": text, "end_turn": True})
