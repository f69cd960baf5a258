"""How Google's CLIs take an API key."""

from quorum_engine.agents.adapter import Endpoint


def endpoint_variables(endpoint: Endpoint | None) -> dict[str, str]:
    if endpoint is None:
        return {}
    return {"GEMINI_API_KEY": endpoint.key, **({"GOOGLE_GEMINI_BASE_URL": endpoint.url} if endpoint.url else {})}
