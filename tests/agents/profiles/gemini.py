from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="gemini-3.1-pro-preview", harnesses=("gemini",), api="gemini"),
    questions=True,
    plumbing=("complete_task",),
)
