"""Anthropic Messages."""

import re

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json, count, dig, objects, text
from quorum_engine.gateway.wires.wire import MODEL_LIST, Wire

_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    529: "overloaded_error",
}


class AnthropicWire(Wire):
    default_url = "https://api.anthropic.com"
    key_headers = ("x-api-key", "authorization")
    inference = re.compile(r"POST /v1/messages")
    harmless = re.compile(rf"POST /v1/messages/count_tokens|GET /v1/{MODEL_LIST}")
    output_limit = "max_tokens"

    def __init__(self) -> None:
        super().__init__()
        self._usage: Json = {}

    @staticmethod
    def error_body(status: int, message: str) -> Json:
        return {"type": "error", "error": {"type": _ERROR_TYPES.get(status, "api_error"), "message": message}}

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "content_block_delta":
                pass
            case "message_start":
                self._read_message(event.get("message"))
            case "content_block_start":
                self.tool_calls += text(event, "content_block", "type") == "tool_use"
            case "message_delta":
                self._read_usage(event.get("usage"))
                self.finished = True
            case "message_stop":
                self.finished = self.over = True
            case "error":
                self.error = event.get("error") or event
            case "message":
                self._read_message(event)
                self.finished = True

    def _read_message(self, message: object) -> None:
        self._identify(message)
        self.tool_calls += sum(block.get("type") == "tool_use" for block in objects(message, "content"))
        self._read_usage(dig(message, "usage"))

    def _read_usage(self, usage: object) -> None:
        """Each count is a running total, and a later event may leave some out."""
        if isinstance(usage, dict):
            self._usage |= {key: value for key, value in usage.items() if value is not None}
        parts = objects(self._usage, "iterations")
        self.consulted = [
            (text(part, "model"), _tokens(part)) for part in parts if part.get("type") == "advisor_message"
        ]
        compactions = [part for part in parts if part.get("type") == "compaction"]
        self.tokens = sum(map(_tokens, compactions), _tokens(self._usage))
        self.web_searches = count(self._usage, "server_tool_use", "web_search_requests")
        self._note_terms(self._usage, "speed")


def _tokens(usage: Json) -> Tokens:
    created = count(usage, "cache_creation_input_tokens")
    return Tokens(
        input=count(usage, "input_tokens"),
        cache_create=created,
        cache_read=count(usage, "cache_read_input_tokens"),
        output=count(usage, "output_tokens"),
        cache_create_1h=min(created, count(usage, "cache_creation", "ephemeral_1h_input_tokens")),
    )
