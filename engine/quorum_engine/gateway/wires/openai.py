"""What OpenAI's two APIs share."""

from quorum_engine.contracts.tokens import Tokens
from quorum_engine.gateway.documents import Json, count
from quorum_engine.gateway.wires.wire import Wire

_ERRORS = {
    401: ("invalid_request_error", "invalid_api_key"),
    402: ("insufficient_quota", "insufficient_quota"),
    429: ("rate_limit_error", "rate_limit_exceeded"),
}


class OpenAIWire(Wire):
    default_url = "https://api.openai.com/v1"
    base_path = "/v1"
    key_headers = ("authorization", "api-key")

    @staticmethod
    def error_body(status: int, message: str) -> Json:
        kind, code = _ERRORS.get(status, ("invalid_request_error" if status < 500 else "server_error", None))
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}

    def _read_usage(self, usage: object, input_key: str, output_key: str) -> None:
        """The input count includes both cache counts. Some servers leave reasoning out of the output count."""
        if not isinstance(usage, dict):
            return
        prompt, details = count(usage, input_key), usage.get(f"{input_key}_details")
        read = (
            count(details, "cached_tokens") or count(usage, "prompt_cache_hit_tokens") or count(usage, "cached_tokens")
        )
        created = count(details, "cache_write_tokens") or count(usage, "cache_creation_input_tokens")
        output = max(count(usage, output_key), count(usage, "total_tokens") - prompt)
        if prompt or output:
            self.tokens = Tokens(max(prompt - read - created, 0), created, read, output)
