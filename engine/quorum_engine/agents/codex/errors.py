"""Codex's record of a failed model request, which is the same in its log and on its stdout."""

import re
from typing import Any

from quorum_engine.contracts.session import Failure

_NAMED = {"usage_limit_exceeded": 429, "unauthorized": 401, "server_overloaded": 503, "internal_server_error": 500}
_STATUS = re.compile(r"\bstatus:? ([45]\d\d)\b")


def failure(thread: str, time: float | None, error: dict[str, Any], retrying: bool = False) -> Failure:
    message, info = error.get("message") or "", error.get("codex_error_info")
    if isinstance(info, dict):
        status = next((detail.get("http_status_code") for detail in info.values() if isinstance(detail, dict)), None)
    else:
        status = _NAMED.get(info or "")
    if status is None and (stated := _STATUS.search(message)):
        status = int(stated[1])
    return Failure(thread, time, message, status, retrying)
