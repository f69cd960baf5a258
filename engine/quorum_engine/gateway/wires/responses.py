"""OpenAI Responses."""

import re
from dataclasses import replace

from quorum_engine.gateway.documents import Json, dig, objects, text
from quorum_engine.gateway.wires.openai import OpenAIWire
from quorum_engine.gateway.wires.wire import MODEL_LIST, Asked, run_by_client

_CALLS = frozenset({"function_call", "custom_tool_call", "local_shell_call", "shell_call", "apply_patch_call"})


class ResponsesWire(OpenAIWire):
    inference = re.compile(r"POST /v1/responses(?:/compact)?")
    harmless = re.compile(rf"POST /v1/responses/input_tokens|GET /v1/{MODEL_LIST}")
    output_limit = "max_output_tokens"

    @classmethod
    def asked(cls, path: str, body: Json) -> Asked:
        asked, tools, compacts = super().asked(path, body), offered_tools(body), path.endswith("/compact")
        return replace(
            asked,
            has_tools=bool(tools) and not compacts,
            refusal="a background response cannot be metered" if body.get("background") else None,
            is_one_pass=asked.is_one_pass and run_by_client(tools) and not compacts,
        )

    def read(self, event: Json) -> None:
        match event.get("type"):
            case "response.created":
                self._identify(event.get("response"))
            case "response.output_item.done":
                self._read_item(event.get("item"))
            case "response.completed" | "response.incomplete" | "response.failed":
                self._read_response(event.get("response"))
                self.over = True
            case "error":
                self.error = event.get("error") or event
            case None:
                self._read_response(event)

    def _read_response(self, response: object) -> None:
        self._identify(response)
        self._note_terms(response, "service_tier")
        self._read_usage(dig(response, "usage"), "input_tokens", "output_tokens")
        self.error = dig(response, "error") or self.error
        self.finished = True
        if not self.tool_calls and not self.web_searches:
            for item in objects(response, "output"):
                self._read_item(item)

    def _read_item(self, item: object) -> None:
        self.tool_calls += text(item, "type") in _CALLS
        self.web_searches += text(item, "type") == "web_search_call"


def offered_tools(body: Json) -> list[Json]:
    """Tools come at the top of a request, or in items of its input."""
    carriers = [
        item for item in objects(body, "input") if item.get("type") in ("additional_tools", "tool_search_output")
    ]
    return [tool for carrier in (body, *carriers) for tool in objects(carrier, "tools")]
