"""One entry of `credentials.yaml`. It names a key's variable and never holds a key."""

from typing import Literal

from pydantic import Field

from quorum_engine.contracts.base import Authored

Api = Literal["openai-chat", "openai-responses", "anthropic", "gemini", "mantle"]
Auth = Literal["api-key", "subscription", "oauth", "bedrock-bearer"]


class Compat(Authored):
    thinking_format: Literal["zai"] | None = None
    max_tokens_field: str | None = None
    tool_choice_auto_only: bool | None = None


class Labels(Authored):
    model: str
    provider: str
    quantization: str
    preset_id: str
    preset_version_id: str
    is_byok: bool
    catalog_as_of: str


class Prices(Authored):
    """Dollars per million tokens. A cache price that is left out equals the input price."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)
    cache_read: float | None = Field(default=None, ge=0)
    cache_create: float | None = Field(default=None, ge=0)
    cache_create_1h: float | None = Field(default=None, ge=0)


class Credential(Authored):
    model: str = Field(min_length=1)
    harnesses: tuple[str, ...] = Field(min_length=1, description="The agent families that it serves.")
    api: Api = "openai-chat"
    auth: Auth = "api-key"
    base_url: str | None = None
    api_key_env: str | None = None
    provider: str | None = None
    region: str | None = None
    compat: Compat = Compat()
    max_concurrency: int | None = Field(default=None, ge=1)
    launch_spacing_seconds: float = Field(default=0, ge=0)
    os_support: tuple[str, ...] | None = None
    labels: Labels | None = None
    prices: Prices | None = None
    gateway: bool = Field(default=True, description="False hands the agent the real key.")
    answers_as: tuple[str, ...] = Field(default=(), description="Other names under which the endpoint may answer.")

    @property
    def uses_gateway(self) -> bool:
        return self.gateway and self.auth == "api-key" and self.api != "mantle"

    def limiter_key(self, name: str) -> str:
        return f"{self.base_url or name}|{self.api}"
