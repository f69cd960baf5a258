"""Whether two spellings name one model."""

import re
from functools import lru_cache

from quorum_engine.contracts.credential import Credential

_PREFIX = re.compile(r"^.*/|^(?:[a-z-]+\.)+(?=[a-z])")
_SUFFIX = re.compile(
    r"""\[\w+\]                                              # a context size
      | -v\d+:\d+$ | (?<=\d)-v1$                             # a Bedrock revision
      | [-@](?:20\d\d-\d\d-\d\d|\d\d-20\d\d|\d{8}|\d{6}|[01]\d-[0-3]\d|0\d\d\d?|1[0-2][0-3]\d|2[3-9][01]\d)(?![a-z\d])
      | [-:](?:b?fp?16|(?:nv|mx)?fp[48]|int[48]|awq|gguf)\b  # a number format
    """,
    re.VERBOSE,
)
_ROUTING = ("free", "nitro", "floor", "exacto")
_FILLER = frozenset({"claude", "kimi", "latest", "preview", "exp", "customtools", "instruct", *_ROUTING})
_ROUTERS = {"auto": None, "default": None, "best": None, "opusplan": {"opus", "sonnet"}}
"""Names that leave the choice to the CLI or the provider, with the families it chooses from if those are known."""
_SIZES = frozenset({"mini", "nano", "lite", "flash", "pro", "air", "max", "turbo"})


def without_vendor(model: str) -> str:
    """`anthropic/claude-x`, `models/claude-x` and `us.anthropic.claude-x` are all `claude-x`."""
    return _PREFIX.sub("", _PREFIX.sub("", model.lower()))


@lru_cache(maxsize=1024)
def _parts(model: str) -> tuple[frozenset[str], tuple[str, ...]]:
    name = _SUFFIX.sub("", without_vendor(model))
    numbers = re.findall(r"\d+", name)
    if len(numbers) > 1 and numbers[-1] == "0":
        numbers.pop()
    return frozenset(re.findall(r"[a-z]+", name)) - _FILLER, tuple(numbers)


def same_model(asked: str, answered: str) -> bool:
    """Dates, vendor prefixes and punctuation make no difference. A name with no version stands for every version."""
    words, version = _parts(asked)
    other_words, other_version = _parts(answered)
    if not version and len(words) == 1 and (router := min(words)) in _ROUTERS:
        return bool(other_words & (_ROUTERS[router] or other_words))
    if version or not words:
        return (words, version) == (other_words, other_version)
    return words <= other_words and not (other_words - words) & _SIZES


def names_of(credential: Credential) -> tuple[str, ...]:
    labelled = (credential.labels.model,) if credential.labels else ()
    return (credential.model, *labelled, *credential.answers_as)


def is_model_of(credential: Credential, model: str) -> bool:
    return any(same_model(name, model) for name in names_of(credential))
