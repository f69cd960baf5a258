"""The messages on a model's span, in each convention that instrumentations follow."""

import re
from collections import defaultdict
from typing import Any

from quorum_engine.trace.documents import decoded
from quorum_engine.trace.spans import Span

Message = tuple[str, str]
"""Role and text."""

_FLAT = re.compile(
    r"(gen_ai\.prompt|gen_ai\.completion|llm\.input_messages|llm\.output_messages)\.(\d{1,9})\."
    r"(?:message\.)?(role|content|contents\.\d+\.message_content\.text)"
)


def asked(span: Span) -> list[Message]:
    request = decoded(span.get("gcp.vertex.agent.llm_request"))
    whole = span.get("gen_ai.input.messages") or (isinstance(request, dict) and request.get("contents"))
    return _listed(whole) or _flattened(span, "gen_ai.prompt", "llm.input_messages")


def answered(span: Span) -> list[Message]:
    response = decoded(span.get("gcp.vertex.agent.llm_response"))
    whole = span.get("gen_ai.output.messages") or (isinstance(response, dict) and [response.get("content")])
    return _listed(whole) or _flattened(span, "gen_ai.completion", "llm.output_messages")


def _listed(value: object) -> list[Message]:
    messages = decoded(value)
    return [
        (str(message.get("role")), _text(message.get("parts") or message.get("content")))
        for message in (messages if isinstance(messages, list) else ())
        if isinstance(message, dict)
    ]


def _text(parts: Any) -> str:
    if not isinstance(parts, list):
        return parts if isinstance(parts, str) else ""
    spoken = (part for part in parts if isinstance(part, dict) and part.get("type", "text") == "text")
    return "\n".join(text for part in spoken if isinstance(text := part.get("content", part.get("text")), str))


def _flattened(span: Span, *prefixes: str) -> list[Message]:
    roles, texts = dict[int, str](), defaultdict[int, list[str]](list)
    for name, value in span.attributes.items():
        if (match := _FLAT.fullmatch(name)) and match[1] in prefixes and isinstance(value, str):
            if match[3] == "role":
                roles[int(match[2])] = value
            else:
                texts[int(match[2])].append(_text(decoded(value)) or value)
    return [(roles.get(index, ""), "\n".join(texts[index])) for index in sorted(roles.keys() | texts.keys())]
