"""One entry of `credentials.yaml`. It names a key's variable and never holds a key."""

import re
from collections.abc import Callable
from datetime import date
from typing import Annotated, Literal, Self, cast
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from quorum_engine.contracts.base import Authored
from quorum_engine.contracts.terms import Candidate

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "mantle"]
Auth = Literal["api-key", "subscription", "oauth", "bedrock-bearer"]

VARIABLE = r"[A-Za-z_][A-Za-z0-9_]*"
PLACEHOLDER_HOST = "fill-in.invalid"
"""Stands in a bundled credential for an endpoint that only its user knows."""


def _must(holds: Callable[[str], object], cause: str) -> AfterValidator:
    """`holds` may also raise ValueError, whose text is dropped because it could quote a key."""

    def validate(text: str) -> str:
        try:
            if holds(text):
                return text
        except ValueError:
            pass
        raise ValueError(cause)

    return AfterValidator(validate)


def _names_variable(text: str) -> bool:
    """Many keys are valid names, but few names are long and either of mixed case or without underscores."""
    mixed_case = text not in (text.upper(), text.lower())
    key_like = (len(text) >= 30 and mixed_case) or re.search(r"[A-Za-z0-9]{24}", text)
    return bool(re.fullmatch(VARIABLE, text)) and not key_like


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


def _is_base_url(text: str) -> bool:
    url = urlsplit(text)
    plain = text.isprintable() and not re.search(r"[?#\s\\]", text) and "@" not in url.netloc
    return plain and url.scheme in ("http", "https") and bool(url.hostname) and url.port != 0


Variable = Annotated[
    str, _must(_names_variable, "must be a variable's name, such as MY_API_KEY; its value goes in .env")
]
Text = Annotated[str, _must(lambda text: text.strip() and text.isprintable(), "must be one line of visible text")]
BaseUrl = Annotated[str, _must(_is_base_url, "must be an http(s) URL with no user, password, `?` or `#`")]
Slug = Annotated[
    str, _must(re.compile(r"[a-z0-9]+([-_.][a-z0-9]+)*").fullmatch, "must be a-z and 0-9, joined by single - _ or .")
]
Uuid = Annotated[str, _must(re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch, "must be a UUID")]
Day = Annotated[str, _must(lambda text: date.fromisoformat(text).isoformat() == text, "must be a date as YYYY-MM-DD")]
Amount = Annotated[float, Field(ge=0), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=1), BeforeValidator(_not_boolean)]


class Compat(Authored):
    """Quirks of an OpenAI-compatible endpoint."""

    thinking_format: Literal["zai"] | None = Field(default=None, description="How the endpoint is asked to reason.")
    max_tokens_field: Text | None = Field(default=None, description="The request field that limits output.")
    tool_choice_auto_only: bool | None = Field(default=None, description="It accepts no tool_choice but auto.")


class Labels(Authored):
    """Says which candidate of a labelled campaign this is."""

    model: Text
    provider: Slug
    quantization: Annotated[Slug, _must(lambda text: text not in ("unknown", "unverified"), "must be known")]
    preset_id: Uuid
    preset_version_id: Uuid
    is_byok: bool
    catalog_as_of: Day

    @property
    def candidate(self) -> Candidate:
        return cast(Candidate, self.model_dump())


class Prices(Authored):
    """Dollars per million tokens. A cache price that is left out equals the input price."""

    input: Amount
    output: Amount
    cache_read: Amount | None = None
    cache_create: Amount | None = None
    cache_create_1h: Amount | None = None


class Credential(Authored):
    """A model, where it is served, and how to sign in to it."""

    model: Text = Field(description="The model's id at the endpoint.")
    harnesses: tuple[Text, ...] = Field(min_length=1, description="The agent families that it serves.")
    api: Api = Field(default="openai-chat", description="The endpoint's wire format.")
    auth: Auth = Field(default="api-key", description="Only api-key goes through the gateway.")
    base_url: BaseUrl | None = Field(default=None, description="The endpoint. Defaults to the API's own vendor.")
    api_key_env: Variable | None = Field(default=None, description="The name of the variable that holds the key.")
    provider: Text | None = Field(default=None, description="The provider of a Pi login.")
    region: Text | None = Field(default=None, description="The AWS region; required with api: mantle.")
    compat: Compat = Field(default_factory=Compat)
    max_concurrency: Count | None = Field(default=None, description="Runs at once on this endpoint.")
    launch_spacing_seconds: Amount = Field(default=0, description="From one start to the next.")
    os_support: tuple[Text, ...] | None = Field(default=None, description="Where it works. Defaults to anywhere.")
    labels: Labels | None = None
    prices: Prices | None = None
    gateway: bool = Field(default=True, description="False hands the agent the real key.")
    answers_as: tuple[Text, ...] = Field(default=(), description="Other names under which the endpoint may answer.")

    @model_validator(mode="after")
    def _mantle_has_region(self) -> Self:
        if self.api == "mantle" and self.region is None:
            raise ValueError("`api: mantle` needs a `region`")
        return self

    @property
    def unfilled(self) -> bool:
        """Its base_url is a placeholder, so it cannot serve a live run."""
        return urlsplit(self.base_url or "").hostname == PLACEHOLDER_HOST

    @property
    def uses_gateway(self) -> bool:
        return self.gateway and self.auth == "api-key" and self.api != "mantle"

    def limiter_key(self, name: str) -> str:
        return f"{self.base_url or name}|{self.api}"
