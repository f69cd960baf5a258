"""The limits that decide a batch: a suite's `gates`, or the flags of the same names."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from quorum_engine.contracts.base import Authored

_AGAINST_BASELINE = (
    "baseline_agents",
    "min_pass_rate_delta",
    "min_score_delta",
    "max_token_regression_ratio",
    "max_speed_regression_ratio",
)


class Gates(Authored):
    min_pass_rate: float | None = Field(default=None, ge=0, le=1, description="pass@1 of each arm, from 0 to 1.")
    min_pass_hat_k: float | None = Field(default=None, ge=0, le=1, description="The chance that all of k runs pass.")
    k: int | None = Field(default=None, ge=1, description="Defaults to 5, or to the repeats if they are fewer.")
    min_score: float | None = Field(default=None, ge=0, le=100, description="Per run.")
    max_indeterminate: float | None = Field(
        default=None, ge=0, description="Per arm: a number of runs or, below 1, a share of them."
    )
    max_turns: int | None = Field(default=None, ge=0, description="Per run.")
    max_tokens_per_task: int | None = Field(default=None, ge=0, description="Per run, cache reads apart.")
    max_changed_files: int | None = Field(default=None, ge=0, description="Per run.")
    max_diff_lines: int | None = Field(default=None, ge=0, description="Per run, added and removed.")
    max_total_tokens: int | None = Field(default=None, ge=0, description="Per arm, over every attempt.")
    max_cost_usd: float | None = Field(default=None, ge=0, description="Per arm, over every attempt.")
    budget_agents: tuple[str, ...] = Field(default=(), description="The agents or arms held to the limits above.")
    baseline_results: str | None = Field(
        default=None, min_length=1, description="Saved results, a runs file or a batch; relative to the lab."
    )
    min_pass_rate_delta: float | None = Field(default=None, ge=-1, le=1, description="Current less baseline.")
    min_score_delta: float | None = Field(default=None, ge=-100, le=100, description="Current less baseline.")
    max_token_regression_ratio: float | None = Field(default=None, gt=0, description="Current over baseline.")
    max_speed_regression_ratio: float | None = Field(default=None, gt=0, description="Current over baseline.")
    baseline_agents: tuple[str, ...] = Field(default=(), description="The agents or arms held to the baseline.")

    @field_validator("max_indeterminate")
    @classmethod
    def _is_count_or_share(cls, value: float | None) -> float | None:
        if value is not None and value > 1 and not value.is_integer():
            raise ValueError("must be a whole number of runs, or a share below 1")
        return value

    @model_validator(mode="after")
    def _has_a_use_for_k(self) -> Self:
        if self.k and self.min_pass_hat_k is None:
            raise ValueError("--k needs --min-pass-hat-k")
        return self

    @property
    def given(self) -> dict[str, object]:
        return self.model_dump(exclude_defaults=True)

    @property
    def against_baseline(self) -> list[str]:
        """The fields given that need a baseline, which a suite may leave to the command line."""
        return [name for name in _AGAINST_BASELINE if name in self.given]

    @property
    def has_budget(self) -> bool:
        return bool(self.given.keys() - {"baseline_results", *_AGAINST_BASELINE})


def flag(field: str) -> str:
    return f"--{field.replace('_', '-')}"
