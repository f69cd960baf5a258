"""Gemini generateContent."""

import re

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json, count, objects, text
from quorum_engine.gateway.wires.wire import MODEL_LIST, Asked, Wire

_VERSION = r"/v1(?:beta|alpha)?"
_MODEL = rf"{_VERSION}/models/\w[\w.@-]*"
_DECLARATIONS = ("functionDeclarations", "function_declarations")
_STATUSES = {
    400: "INVALID_ARGUMENT",
    401: "UNAUTHENTICATED",
    403: "PERMISSION_DENIED",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}


class GeminiWire(Wire):
    default_url = "https://generativelanguage.googleapis.com"
    key_headers = ("x-goog-api-key", "authorization")
    inference = re.compile(rf"POST {_MODEL}:(?:streamG|g)enerateContent")
    harmless = re.compile(rf"POST {_MODEL}:countTokens|GET {_VERSION}/{MODEL_LIST}")
    output_limit = "maxOutputTokens"

    @classmethod
    def asked(cls, path: str, body: Json) -> Asked:
        model, _, method = path.rpartition("/")[2].partition(":")
        return Asked(
            model,
            bool(declared_functions(body)),
            method.startswith("stream"),
            max_output=count(body, "generationConfig", cls.output_limit),
            is_one_pass=count(body, "generationConfig", "candidateCount") <= 1
            and all(key in _DECLARATIONS for tool in objects(body, "tools") for key in tool),
        )

    @staticmethod
    def error_body(status: int, message: str) -> Json:
        return {"error": {"code": status, "message": message, "status": _STATUSES.get(status, "INTERNAL")}}

    def read(self, event: Json) -> None:
        self._identify(event, "modelVersion", "responseId")
        self.error = event.get("error") or self.error
        self.finished |= bool(text(event, "promptFeedback", "blockReason"))
        for candidate in objects(event, "candidates"):
            self.tool_calls += sum("functionCall" in part for part in objects(candidate, "content", "parts"))
            self.finished |= bool(candidate.get("finishReason"))
        usage = event.get("usageMetadata")
        if prompt := count(usage, "promptTokenCount"):
            cached = count(usage, "cachedContentTokenCount")
            self.tokens = Tokens(
                input=max(prompt - cached, 0) + count(usage, "toolUsePromptTokenCount"),
                cache_read=cached,
                output=count(usage, "candidatesTokenCount") + count(usage, "thoughtsTokenCount"),
            )


def declared_functions(body: Json) -> list[Json]:
    return [function for tool in objects(body, "tools") for key in _DECLARATIONS for function in objects(tool, key)]
