"""Which wire a request is on."""

from quorum_engine.contracts.credential import Api
from quorum_engine.gateway.wires.anthropic import AnthropicWire
from quorum_engine.gateway.wires.chat import ChatWire
from quorum_engine.gateway.wires.gemini import GeminiWire
from quorum_engine.gateway.wires.responses import ResponsesWire
from quorum_engine.gateway.wires.wire import Wire

WIRES: dict[Api, tuple[type[Wire], ...]] = {
    "anthropic": (AnthropicWire,),
    "mantle": (AnthropicWire,),
    "openai-chat": (ChatWire, ResponsesWire),
    "openai-responses": (ResponsesWire, ChatWire),
    "gemini": (GeminiWire,),
}
"""The wires that a credential's key opens, its own first."""


def wire_for(api: Api, request_line: str) -> type[Wire] | None:
    """None for a `METHOD /path` that is neither inference nor harmless."""
    allowed = (w for w in WIRES[api] if w.inference.fullmatch(request_line) or w.harmless.fullmatch(request_line))
    return next(allowed, None)
