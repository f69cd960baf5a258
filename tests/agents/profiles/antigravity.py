from pathlib import Path

from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="gemini-3.1-pro-preview", harnesses=("antigravity",), api="gemini"),
    questions=True,
    stand_in=Path(__file__).parents[1] / "stand_ins",
    canonical={"Skill": "Read"},
)
