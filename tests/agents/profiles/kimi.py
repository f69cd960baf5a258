from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="kimi-for-coding", harnesses=("kimi",)),
    env={"KIMI_LOOP_MAX_ATTEMPTS_PER_STEP": "2"},
    questions=True,
)
