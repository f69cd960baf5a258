"""Token counts, and what one model response cost."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Tokens:
    """Four disjoint buckets. Reasoning is inside `output`."""

    input: int = 0
    cache_create: int = 0
    cache_read: int = 0
    output: int = 0
    cache_create_1h: int = 0
    """The part of `cache_create` that went to the one-hour cache."""

    @property
    def total(self) -> int:
        return self.fresh + self.cache_read

    @property
    def fresh(self) -> int:
        """What token limits count: everything but cache reads."""
        return self.input + self.cache_create + self.output

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.cache_create + other.cache_create,
            self.cache_read + other.cache_read,
            self.output + other.output,
            self.cache_create_1h + other.cache_create_1h,
        )

    def __sub__(self, other: "Tokens") -> "Tokens":
        return self + Tokens(
            -other.input, -other.cache_create, -other.cache_read, -other.output, -other.cache_create_1h
        )


@dataclass(frozen=True, slots=True)
class Charge:
    """One priced model response. `usd` is None when the model has no known price."""

    model: str
    tokens: Tokens
    usd: float | None
    time: float | None = None
    provider: str | None = None
    response_id: str | None = None


@dataclass(frozen=True, slots=True)
class Uncounted:
    """The most that responses which were cut short can have used beyond what was counted. None is no known limit.

    Wherever one is present, the cost and the tokens beside it are lower bounds."""

    usd: float | None = None
    tokens: int | None = None
    """Cache reads apart."""

    @staticmethod
    def total(parts: "Iterable[Uncounted | None]") -> "Uncounted | None":
        if not (cut := [part for part in parts if part]):
            return None
        usd, tokens = [part.usd for part in cut], [part.tokens for part in cut]
        return Uncounted(
            None if None in usd else round(sum(filter(None, usd)), 10),
            None if None in tokens else sum(filter(None, tokens)),
        )
