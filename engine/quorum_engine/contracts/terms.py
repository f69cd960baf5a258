"""The small vocabularies that verdicts, journals and statistics share."""

from typing import Literal, TypedDict

Final = Literal["pass", "fail", "indeterminate"]
Mode = Literal["live", "rehearsed", "offline"]
StopRule = Literal["gate", "race"]
"""The curtailed pass-rate gate, or the sequential A/B rule."""


class Candidate(TypedDict):
    """A credential's `labels`."""

    model: str
    provider: str
    quantization: str
    preset_id: str
    preset_version_id: str
    is_byok: bool
    catalog_as_of: str
