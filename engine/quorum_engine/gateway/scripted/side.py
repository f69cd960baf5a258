"""What to say to a side request that the toolbox does not know."""

import orjson

from quorum_engine.gateway.documents import dig, objects

WORDS = "Rehearsal"
MAX_DEPTH = 8


def default_reply(schema: object) -> str:
    return orjson.dumps(_example(schema, schema, 0)).decode() if schema else WORDS


def _example(schema: object, root: object, depth: int) -> object:
    """A small value that fits a JSON schema, or Gemini's upper-case dialect of one."""
    if not isinstance(schema, dict) or depth > MAX_DEPTH:
        return None
    if "$ref" in schema:
        return _example(dig(root, *str(schema["$ref"]).split("/")[1:]), root, depth + 1)
    if options := objects(schema, "anyOf") or objects(schema, "oneOf") or objects(schema, "allOf"):
        return _example(options[0], root, depth + 1)
    if "const" in schema or schema.get("enum"):
        return schema["const"] if "const" in schema else schema["enum"][0]
    kind = schema.get("type", "object")
    match str(kind[0] if isinstance(kind, list) else kind).lower():
        case "object":
            return {key: _example(value, root, depth + 1) for key, value in schema.get("properties", {}).items()}
        case "array":
            return [_example(schema.get("items"), root, depth + 1)] * int(schema.get("minItems", 0))
        case "string":
            return WORDS[: int(schema.get("maxLength", len(WORDS)))]
        case "integer" | "number":
            return schema.get("minimum", 1)
        case "boolean":
            return False
    return None
