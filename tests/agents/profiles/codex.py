from quorum_engine.contracts.credential import Credential
from tests.agents.profiles import Profile

PROFILE = Profile(
    Credential(model="gpt-6.2-sol", harnesses=("codex",), api="openai-responses"),
    canonical={"Read": "Bash", "Skill": "Bash"},
    plumbing=("wait_agent", "list_agents", "write_stdin"),
)
