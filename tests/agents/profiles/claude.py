from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="claude-opus-4-8", harnesses=("claude",), api="anthropic"),
    env={"CLAUDE_CODE_MAX_RETRIES": "1"},
    questions=True,
)
