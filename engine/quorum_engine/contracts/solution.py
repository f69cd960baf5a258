"""`solutions/*.yaml`: a script of canonical tool calls and replies."""

from typing import Any, Self

from pydantic import Field, model_validator

from quorum_engine.contracts.base import Authored

TOOL_ARGUMENTS: dict[str, tuple[str, ...]] = {
    "Bash": ("command",),
    "Read": ("file_path",),
    "Write": ("file_path", "content"),
    "Edit": ("file_path", "old_string", "new_string"),
    "Skill": ("skill",),
    "Agent": ("prompt",),
    "AskUserQuestion": ("question", "options"),
}
"""The tools that a solution may call, with the arguments that each needs."""


class Step(Authored):
    """One model response: a tool call, or the reply that ends a turn."""

    say: str | None = Field(default=None, description="Text that goes with the tool call.")
    tool: str | None = Field(default=None, description=f"One of: {', '.join(TOOL_ARGUMENTS)}.")
    args: dict[str, Any] = Field(
        default={}, description="The tool's arguments. Paths are relative to the launch directory."
    )
    steps: tuple["Step", ...] = Field(default=(), description="What the subagent does, for the Agent tool.")
    reply: str | None = Field(default=None, description="The answer that ends the turn.")

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if self.tool is None:
            if not self.reply or self.say or self.args or self.steps:
                raise ValueError("a step is either `tool` with `args`, or `reply` alone")
            return self
        if self.reply is not None:
            raise ValueError("a step is either `tool` or `reply`, not both")
        if self.tool not in TOOL_ARGUMENTS:
            raise ValueError(f"unknown tool {self.tool!r}; use one of {', '.join(TOOL_ARGUMENTS)}")
        for key in TOOL_ARGUMENTS[self.tool]:
            kind, word = (list, "a list") if key == "options" else (str, "text")
            if not isinstance(self.args.get(key), kind):
                raise ValueError(f"{self.tool} needs args.{key} as {word}")
        if None in self.args.values():
            raise ValueError("an argument has no value; inside { }, quote text that holds a comma")
        if self.tool == "Agent" and not (self.steps and self.steps[-1].reply):
            raise ValueError("Agent needs `steps` that end with a `reply`")
        if self.tool != "Agent" and self.steps:
            raise ValueError("only Agent takes `steps`")
        return self


class Solution(Authored):
    steps: tuple[Step, ...] = Field(min_length=1, description="Each `reply` ends one turn of task.md.")
    fails: tuple[str, ...] = Field(
        default=(), description="For a wrong solution: text from each check that is meant to catch it."
    )

    @model_validator(mode="after")
    def _ends_with_reply(self) -> Self:
        if self.steps[-1].reply is None:
            raise ValueError("the last step must be a `reply`")
        return self

    @property
    def turns(self) -> list[tuple[Step, ...]]:
        ends = [index + 1 for index, step in enumerate(self.steps) if step.reply is not None]
        return [self.steps[start:end] for start, end in zip([0, *ends], ends, strict=False)]
