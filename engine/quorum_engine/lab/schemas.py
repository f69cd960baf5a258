"""JSON Schemas of a lab's files, for editors."""

import json

from pydantic import BaseModel

from quorum_engine.contracts.agent import AgentConfig
from quorum_engine.contracts.rubric import Rubric
from quorum_engine.contracts.settings import Settings
from quorum_engine.contracts.solution import Solution
from quorum_engine.contracts.suite import Suite
from quorum_engine.lab.credentials import Registry

_MODELS: dict[str, type[BaseModel]] = {
    "agent": AgentConfig,
    "credentials": Registry,
    "rubric": Rubric,
    "settings": Settings,
    "solution": Solution,
    "suite": Suite,
}


def schema_files() -> dict[str, str]:
    """The text of each schema, by file name."""
    schemas = {name: model.model_json_schema() for name, model in _MODELS.items()}
    schemas["agent"]["required"].remove("runtime_family")  # the loader fills it in
    draft = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.json": json.dumps(draft | schema, indent=2) + "\n" for name, schema in schemas.items()}
