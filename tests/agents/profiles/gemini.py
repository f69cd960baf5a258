from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="gemini-3.1-pro-preview", harnesses=("gemini",), api="gemini"),
    env={"GEMINI_MAX_ATTEMPTS": "1"},
    questions=True,
    plumbing=("complete_task",),
)
