from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(Credential(model="claude-opus-5", harnesses=("copilot",)), questions=True, trims_prompts=True)
