"""Finds what an arm's credential needs among the operator's variables and files."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from quorum_engine.agents.adapter import Login
from quorum_engine.agents.registry import adapter_class
from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.credential import Credential
from quorum_engine.contracts.run import Arm, Grader


class NotSignedIn(Exception):
    def __init__(self, problem: str, remedy: str) -> None:
        super().__init__(f"{problem}; {remedy}")
        self.problem = problem
        self.remedy = remedy


@dataclass(frozen=True)
class Keys:
    key: str | None = field(default=None, repr=False)
    logins: tuple[Login, ...] = ()


def find_keys(arm: Arm, operator: Mapping[str, str]) -> Keys:
    """Raises NotSignedIn, or ConfigError if the agent cannot use this kind of credential at all."""
    if arm.credential is None or arm.mode != "live":
        return Keys()
    access = adapter_class(arm.agent.runtime_family).access(arm.agent, arm.credential, operator)
    sign_in = f"run `{access.sign_in}`" if access.sign_in else None
    for login in access.logins:
        if login.required and not login.source.is_file():
            raise NotSignedIn(f"there is no login at {login.source}", sign_in or f"sign in to {arm.agent.name}")
    key = next(filter(None, (operator.get(name, "").strip() for name in access.key_variables)), None)
    if access.key_variables and key is None:
        place = "export it, or put it in the lab's .env"
        raise NotSignedIn(f"{access.key_variables[0]} is not set", f"{sign_in}, then {place}" if sign_in else place)
    if key is None and arm.credential.uses_gateway:
        raise NotSignedIn(f"credential {arm.credential_name} names no key", "give it an api_key_env")
    return Keys(key, tuple(login for login in access.logins if login.source.is_file()))


def grader_variables(grader: Grader) -> tuple[str, ...]:
    """The operator's variables that a host needs for the QA agent and the judge, outside a rehearsal."""
    return tuple(filter(None, [grader.credential.api_key_env]))


def grader_key(grader: Grader, operator: Mapping[str, str]) -> str:
    """Raises NotSignedIn."""
    names = grader_variables(grader)
    if key := next(filter(None, (operator.get(name, "").strip() for name in names)), None):
        return key
    raise NotSignedIn(f"{' or '.join(names)} is not set for the QA agent", "export it, put it in the lab's .env")


def for_rehearsal(agent: AgentConfig, credential: Credential) -> Credential:
    """The same model as an API key through the gateway, with none of the provider's limits."""
    api = credential.api if credential.api in agent.apis or not agent.apis else agent.apis[0]
    fresh = Credential(model=credential.model, harnesses=credential.harnesses, api=api)
    return fresh.model_copy(update={"compat": credential.compat, "prices": credential.prices})
