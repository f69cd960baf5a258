"""`rubric_hidden.json`. Its checkers alone decide a run."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from quorum_engine.contracts.base import Authored


def _searchable(text: str) -> str:
    if not text.strip() or re.search("[\0\ud800-\udfff]", text):
        raise ValueError("must not be blank, or hold NUL or half a surrogate pair")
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
    note: Any = None
    checkers_autogen: Any = None


class Grading(Checkers):
    """An older place for checkers. Any that it holds count too."""

    pass_threshold: Any = None


class Rubric(Authored):
    checkers: Checkers
    grading: Grading | None = None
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
    note: Any = None
    hidden: Any = None
    sample_class: Any = None
    route_to: Any = None
    dims: Any = None
    weight: Any = None
    pass_threshold: Any = None
