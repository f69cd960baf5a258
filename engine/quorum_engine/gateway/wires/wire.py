"""What the gateway knows of a wire API."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json, count, objects, text

MODEL_LIST = r"models(?:/\w[\w.:@-]*){0,3}"
_CLIENT_TOOLS = ("", "custom", "function", "namespace", "local_shell", "apply_patch")


@dataclass(frozen=True)
class Asked:
    """An inference request."""

    model: str
    has_tools: bool
    """A request without tools is a side request: a title, a summary, a routing choice."""
    stream: bool
    refusal: str | None = None
    """Why it could not be metered."""
    max_output: int = 0
    """Its limit on output tokens, reasoning included; 0 if it states none."""
    is_one_pass: bool = False
    """The provider reads the prompt once and answers once: it runs no tool of its own and compacts nothing."""
    terms: dict[str, str] = field(default_factory=dict)
    """The tariff that it asks for."""


class Wire(ABC):
    """The class describes the API. An instance reads one response, as a whole or event by event."""

    default_url: ClassVar[str]
    base_path: ClassVar[str] = ""
    """The part of a request's path that the API's SDKs expect in the base URL."""
    key_headers: ClassVar[tuple[str, ...]]
    """Where the API takes a key, the usual place first."""
    inference: ClassVar[re.Pattern[str]]
    """Matches `METHOD /path` of a request that costs money."""
    harmless: ClassVar[re.Pattern[str]]
    """The same for a request that costs nothing and reveals nothing of the account."""
    output_limit: ClassVar[str]
    """The key with which a request limits its output, reasoning included."""

    def __init__(self) -> None:
        self.model = ""
        self.response_id = ""
        self.tokens: Tokens | None = None
        self.consulted: list[tuple[str, Tokens]] = []
        """Other models that the provider ran for this response, and bills apart."""
        self.terms: dict[str, str] = {}
        self.web_searches = 0
        self.tool_calls = 0
        self.error: object = None
        self.finished = False
        """The model has stopped, so the tokens are final."""
        self.over = False
        """The stream's last event has come."""

    @classmethod
    def asked(cls, path: str, body: Json) -> Asked:
        return Asked(
            text(body, "model"),
            bool(body.get("tools") or body.get("functions")),
            bool(body.get("stream")),
            max_output=count(body, cls.output_limit),
            is_one_pass=run_by_client(objects(body, "tools"))
            and count(body, "n") <= 1
            and all(body.get(key) in (None, []) for key in ("mcp_servers", "web_search_options", "plugins"))
            and "compact" not in str(body.get("context_management")),
            terms={key: value for key in ("service_tier", "speed") if (value := text(body, key))},
        )

    @staticmethod
    @abstractmethod
    def error_body(status: int, message: str) -> Json:
        """An error in the shape that the API's clients read."""

    @abstractmethod
    def read(self, event: Json) -> None: ...

    def _identify(self, source: object, model_key: str = "model", id_key: str = "id") -> None:
        self.model = text(source, model_key)[:200] or self.model
        self.response_id = self.response_id or text(source, id_key)[:200]

    def _note_terms(self, source: object, *keys: str) -> None:
        self.terms.update({key: value for key in keys if (value := text(source, key))})


def run_by_client(tools: list[Json]) -> bool:
    return all(text(tool, "type") in _CLIENT_TOOLS or tool.get("execution") == "client" for tool in tools)
