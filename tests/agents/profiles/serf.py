from pathlib import Path

from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="claude-sonnet-4-6", harnesses=("serf",), api="anthropic"),
    console=False,
    stand_in=Path(__file__).parents[1] / "stand_ins",
    plumbing=("communicate",),
    trims_prompts=True,
)
