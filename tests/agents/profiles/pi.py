from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="z-ai/glm-5.2", harnesses=("pi",), compat={"thinking_format": "zai"}),
    subagents=False,
    canonical={"Skill": "Read"},
)
