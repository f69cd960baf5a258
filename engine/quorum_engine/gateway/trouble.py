"""What a failed model request means, whichever API and agent it came from."""

import math
import re
import time
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime

from quorum_engine.contracts.errors import Cause
from quorum_engine.gateway.documents import count, dig, objects, parse, text

LONGEST_WAIT = 120
"""Seconds. A provider that asks for more patience than this ends the run."""

_NO_QUOTA = re.compile(
    r"insufficient[_ ](quota|credits|balance)|credit balance is too low|billing_(error|hard_limit|not_active)"
    r"|usage_limit_(reached|exceeded)|exceeded_current_quota|(specified|workspace) api usage limits"
    r"|spend_limit|key limit exceeded|\"quotaId\": ?\"\w*PerDay",
    re.IGNORECASE,
)
_MODERATED = re.compile(r"moderation|flagged|guardrail", re.IGNORECASE)
_BAD_KEY = re.compile(r"API_KEY_INVALID|API key (not valid|expired)|invalid_api_key")
_STATUS_OF_KIND = {
    "invalid_request_error": 400,
    "invalid_prompt": 400,
    "context_length_exceeded": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "overloaded_error": 529,
}


@dataclass(frozen=True)
class Trouble:
    cause: Cause
    message: str
    status: int | None = None
    retry_after: float | None = None
    out_of_quota: bool = False

    @property
    def is_fatal(self) -> bool:
        """Waiting cannot mend it."""
        if self.cause in ("rate-limited", "provider-error"):
            return self.out_of_quota or (self.retry_after or 0) > LONGEST_WAIT
        return True


def classify(status: int, body: bytes = b"", retry_after: str | float | None = None) -> Trouble | None:
    """None for a success. `retry_after` is seconds, or the header as it came."""
    if 200 <= status < 300:
        return None
    error = _error_in(parse(body))
    words = body[:8192].decode(errors="replace")
    said = " ".join((error if isinstance(error, str) else text(error, "message") or words).split())[:300]
    message = f"the provider answered {status}" + (f": {said}" if said else "")
    wait = _seconds(retry_after) if retry_after is not None else _retry_delay(error)
    if status == 402 or _NO_QUOTA.search(words):
        return Trouble("rate-limited", message, status, wait, out_of_quota=True)
    if status == 401 or (status == 403 and not _MODERATED.search(words)) or (status == 400 and _BAD_KEY.search(words)):
        return Trouble("auth", message, status)
    return Trouble("rate-limited" if status == 429 else "provider-error", message, status, wait)


def status_of(error: object) -> int:
    """The HTTP status that an error inside a 200 response stands for."""
    if 400 <= (code := count(error, "code")) < 600:
        return code
    return _STATUS_OF_KIND.get(text(error, "code")) or _STATUS_OF_KIND.get(text(error, "type")) or 500


def _error_in(document: object) -> object:
    first = document[0] if isinstance(document, list) and document else document
    return dig(first, "error") or first


def _retry_delay(error: object) -> float | None:
    """Gemini says how long to wait in the body."""
    delays = (text(detail, "retryDelay").removesuffix("s") for detail in objects(error, "details"))
    return next((_seconds(delay) for delay in delays if delay), None)


def _seconds(value: str | float) -> float | None:
    with suppress(ValueError):
        return max(float(value), 0) if math.isfinite(float(value)) else None
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(str(value)).timestamp() - time.time(), 0)
    return None
