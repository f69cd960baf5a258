from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(Credential(model="claude-opus-4-8", harnesses=("opencode",), api="anthropic"), questions=True)
