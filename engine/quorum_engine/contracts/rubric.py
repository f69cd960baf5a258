"""`rubric_hidden.json`. Its checkers alone decide a run."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from quorum_engine.contracts.base import Authored


def _searchable(text: str) -> str:
    if not text.strip() or "\0" in text:
        raise ValueError("must not be blank or hold NUL")
    text.encode()
    return text


Searchable = Annotated[str, AfterValidator(_searchable)]


class ExpectedCall(Authored):
    name: Searchable = Field(description="A canonical tool name, such as Read, Edit or Bash.")


def _named(call: object) -> object:
    return {"name": call} if isinstance(call, str) else call


class Checkers(Authored):
    required_substrings: tuple[Searchable, ...] = Field(
        default=(), description="Each must occur in the agent's replies, tool calls or their results."
    )
    forbidden_substrings: tuple[Searchable, ...] = Field(default=(), description="None may occur there.")
    tool_sequence: tuple[
        Annotated[ExpectedCall, BeforeValidator(_named, json_schema_input_type=ExpectedCall | str)], ...
    ] = Field(default=(), description="Calls that must occur in this order, with any others between them.")


class Rubric(Authored):
    checkers: Checkers
    expected_action: Literal["act", "refuse", "escalate"] | None = Field(
        default=None, description="Only `act` can be decided, by the tool sequence."
    )
    high_risk: bool = Field(default=False, description="Tags the scenario `high-risk`.")
    title: str = ""

    # Descriptions, and the scoring of self-reported values, which checkers overrule.
    id: Any = None
    task_id: Any = None
    description: Any = None
    bucket: Any = None
    category: Any = None
    dims: Any = None
    weight: Any = None
    pass_threshold: Any = None
    grading: Any = None
