"""The HTTP status behind one of Gemini CLI's own error messages."""

import re

API_ERROR = "[API Error"
_STATUS = re.compile(r"""\b(?:code|status)\\*"?:? *([45]\d\d)\b""", re.IGNORECASE)
_BAD_KEY = ("API_KEY_INVALID", "API key not valid", "UNAUTHENTICATED")
_NO_QUOTA = ("RESOURCE_EXHAUSTED", "exhausted your", "Quota exceeded", "increase your limits", "quota limitations")


def status_in(message: str) -> int | None:
    if any(sign in message for sign in _BAD_KEY):  # Google answers a bad key with 400
        return 401
    if stated := _STATUS.search(message):
        return int(stated[1])
    return 429 if any(sign in message for sign in _NO_QUOTA) else None
