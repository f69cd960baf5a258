"""Whether the model that answered is the one that was meant."""

from collections.abc import Iterable

from quorum_engine.contracts.credential import Credential
from quorum_engine.gateway.trouble import Trouble
from quorum_engine.trace.model_names import is_model_of, same_model


def is_related(credential: Credential, answered: str) -> bool:
    return is_model_of(credential, answered)


def wrong_answer(credential: Credential, asked: str, answered: str) -> Trouble | None:
    """For one response. A CLI may ask for another model than the credential's, for a subagent or a title."""
    if is_related(credential, answered) or same_model(asked, answered):
        return None
    return Trouble("wrong-model", f"the request asked for {asked}, but {answered} answered")


def never_used(credential: Credential, answered: Iterable[str]) -> Trouble | None:
    """For the models that answered in a whole conversation."""
    models = list(answered)
    if not models or any(is_related(credential, model) for model in models):
        return None
    return Trouble("wrong-model", f"the credential names {credential.model}, but only {', '.join(models)} answered")
