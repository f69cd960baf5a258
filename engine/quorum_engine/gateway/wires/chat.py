"""OpenAI Chat Completions, and the many servers that imitate it."""

import re

from quorum_engine.gateway.documents import Json, objects, text
from quorum_engine.gateway.wires.openai import OpenAIWire
from quorum_engine.gateway.wires.wire import MODEL_LIST


class ChatWire(OpenAIWire):
    inference = re.compile(r"POST /v1/chat/completions")
    harmless = re.compile(rf"GET /v1/{MODEL_LIST}")
    output_limit = "max_completion_tokens"  # on some servers, `max_tokens` leaves reasoning unlimited

    def read(self, event: Json) -> None:
        self._identify(event)
        self._note_terms(event, "service_tier")
        self.error = event.get("error") or self.error
        for choice in objects(event, "choices"):
            calls = objects(choice.get("delta") or choice.get("message"), "tool_calls")
            self.tool_calls += sum(
                bool(text(call, "function", "name") or text(call, "custom", "name")) for call in calls
            )
            self.finished |= bool(choice.get("finish_reason") or choice.get("message"))
            self.error = choice.get("error") or self.error
            self._read_usage(choice.get("usage"), "prompt_tokens", "completion_tokens")
        self._read_usage(event.get("usage"), "prompt_tokens", "completion_tokens")
