"""Reads a session from OpenTelemetry spans in the GenAI or OpenInference conventions."""

from collections.abc import Callable, Iterable, Iterator

from quorum_engine.contracts.session import MAIN, Call, Failure, Prompt, Result, Said, SessionEvent, Spawned, Usage
from quorum_engine.contracts.tokens import Tokens
from quorum_engine.trace.dialect import Record
from quorum_engine.trace.documents import as_arguments, as_text
from quorum_engine.trace.reader import is_sound
from quorum_engine.trace.span_messages import answered, asked
from quorum_engine.trace.spans import Span, read_spans

_KINDS = {"execute_tool": "tool", "invoke_agent": "agent", "embeddings": "embedding"}
_KINDS |= dict.fromkeys(("chat", "text_completion", "generate_content"), "llm")
_INPUT = ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt")
_OUTPUT = ("gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens", "llm.token_count.completion")
_CACHE_READ = (
    "gen_ai.usage.cache_read.input_tokens",
    "gen_ai.usage.cache_read_input_tokens",
    "llm.token_count.prompt_details.cache_read",
)
_CACHE_WRITE = (
    "gen_ai.usage.cache_creation.input_tokens",
    "gen_ai.usage.cache_creation_input_tokens",
    "llm.token_count.prompt_details.cache_write",
)
_MODEL = ("gen_ai.response.model", "gen_ai.request.model", "llm.model_name")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gcp.vertex.agent.tool_call_args", "input.value", "args")
_RESULT = ("gen_ai.tool.call.result", "gcp.vertex.agent.tool_response", "output.value")


def from_otel(records: Iterable[Record]) -> list[SessionEvent]:
    """Raises ValueError for anything else."""
    try:
        events = list(_Session(read_spans(records)).events())
        if not all(map(is_sound, events)):
            raise TypeError("an attribute has the wrong type")
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError) as error:
        raise ValueError(f"not OpenTelemetry spans: {error!r:.200}") from error
    if all(event.time is not None for event in events):
        events.sort(key=lambda event: event.time or 0)
    return events


class _Session:
    def __init__(self, spans: list[Span]) -> None:
        self._spans = spans
        self._metered = _innermost(spans, lambda span: span.get(*_INPUT, *_OUTPUT) is not None)
        self._spoken = _innermost(spans, lambda span: bool(asked(span) or answered(span)))
        self._failed = _innermost(spans, lambda span: span.error is not None and _kind(span) == "llm")
        self._agents: dict[Span, Span | None] = {}
        self._threads: dict[Span | None, str] = {}
        self._main_name: str | None = None
        self._prompts: set[tuple[str, int, str]] = set()
        self._calls: set[tuple[str, str]] = set()
        self._open_tools: list[tuple[Span, str]] = []

    def events(self) -> Iterator[SessionEvent]:
        for span in self._spans:
            is_tool = _kind(span) == "tool"
            if is_tool or span in self._metered or span in self._spoken or span in self._failed:
                agent = self._agent_of(span)
                if agent not in self._threads:
                    yield from self._begin(agent, span)
                yield from (self._tool if is_tool else self._model)(span, self._threads[agent])

    def _agent_of(self, span: Span) -> Span | None:
        """The nearest agent's span above. Each span is climbed once, so a loop of parents ends too."""
        climbed: dict[Span, None] = {}
        above: Span | None = span
        while above and above not in self._agents and above not in climbed and _kind(above) != "agent":
            climbed[above], above = None, above.parent
        agent = above if above and _kind(above) == "agent" else self._agents.get(above) if above else None
        self._agents |= dict.fromkeys(climbed, agent)
        return agent

    def _begin(self, agent: Span | None, first: Span) -> Iterator[SessionEvent]:
        """The first agent to act is the main one, in its later turns too."""
        name = str(agent.get("gen_ai.agent.name", "agent.name") or agent.name) if agent else None
        if not self._threads:
            self._main_name = name
        while self._open_tools and (self._open_tools[-1][0].end or 0) <= (first.start or 0):
            self._open_tools.pop()
        if agent is None or (name == self._main_name and not self._open_tools):
            self._threads[agent] = MAIN
            return
        thread = self._threads[agent] = f"{name}-{len(self._threads)}"
        if self._open_tools:
            yield Spawned(thread, first.start, self._open_tools[-1][1])

    def _tool(self, span: Span, thread: str) -> Iterator[SessionEvent]:
        name, id = _tool_name(span), str(span.get("gen_ai.tool.call.id", "tool_call.id") or span.id)
        if span.parent and _kind(span.parent) == "tool" and _tool_name(span.parent) == name:
            return  # one call, seen by two instrumentations
        id = span.id if (thread, id) in self._calls else id
        self._calls.add((thread, id))
        self._open_tools.append((span, id))
        yield Call(thread, span.start, id, name, as_arguments(span.get(*_ARGUMENTS)))
        error = span.error or span.get("error.type")
        if (result := span.get(*_RESULT)) is not None or error:
            yield Result(thread, span.end or span.start, id, as_text(result or error), bool(error))

    def _model(self, span: Span, thread: str) -> Iterator[SessionEvent]:
        response = f"{span.id}@{span.start}"
        if span in self._spoken:
            for index, (role, text) in enumerate(asked(span)):
                if role == "user" and text and (thread, index, text) not in self._prompts:
                    self._prompts.add((thread, index, text))
                    yield Prompt(thread, span.start, text)
            yield from (Said(thread, span.end or span.start, text, response) for _, text in answered(span) if text)
        if span in self._failed:
            status = str(span.get("http.response.status_code", "http.status_code", "error.type"))
            yield Failure(thread, span.end or span.start, span.error or "", int(status) if status.isdecimal() else None)
        if span in self._metered:
            yield Usage(thread, span.end or span.start, response, span.get(*_MODEL), _tokens(span))


def _kind(span: Span) -> str:
    stated = span.get("openinference.span.kind") or _KINDS.get(span.get("gen_ai.operation.name"))
    return str(stated or ("tool" if isinstance(span.get("tool"), str) else "")).lower()


def _tool_name(span: Span) -> str:
    return str(span.get("gen_ai.tool.name", "tool.name", "tool") or span.name.removeprefix("execute_tool "))


def _innermost(spans: list[Span], carries: Callable[[Span], bool]) -> set[Span]:
    """Frameworks repeat a model call's facts on every span around it."""
    carriers, outer = set(filter(carries, spans)), set[Span]()
    for span in carriers:
        while span.parent and span.parent not in outer and _kind(span.parent) != "tool":
            outer.add(span := span.parent)
    return carriers - outer


def _tokens(span: Span) -> Tokens:
    """The conventions count the cache inside the input. An input smaller than the cache cannot include it."""
    given, written, read, output = (
        int(span.get(*names) or 0) for names in (_INPUT, _CACHE_WRITE, _CACHE_READ, _OUTPUT)
    )
    return Tokens(given - written - read if given >= written + read else given, written, read, output)
