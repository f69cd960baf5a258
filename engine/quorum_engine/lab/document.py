"""A parsed file, and its validation into a model with a one-line complaint."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, ValidationError

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.names import hint

Model = TypeVar("Model", bound=BaseModel)
Place = tuple[str | int, ...]

_MAPPING = "must be a mapping of `key: value` lines"
_LIST = "must be a list, such as [a, b]"
_CONTAINERS = {"model_type": _MAPPING, "dict_type": _MAPPING, "tuple_type": _LIST, "list_type": _LIST}
_CAUSES = _CONTAINERS | {
    "missing": "is required",
    "string_type": "must be text",
    "path_type": "must be a path",
    "string_too_short": "must not be empty",
}


@dataclass
class Document:
    path: Path
    data: Any = None
    lines: dict[Place, int] = field(default_factory=dict)
    spellings: dict[Place, str] = field(default_factory=dict)
    """How each number and boolean was typed, for the places that turn out to take text."""
    blanks: list[Place] = field(default_factory=list)
    """The keys with nothing after them."""

    def error(self, place: Place, cause: str) -> ConfigError:
        known = (self.lines[place[:end]] for end in range(len(place), 0, -1) if place[:end] in self.lines)
        line = next((f":{number}" for number in known), "")
        name = "".join(f"[{part}]" if isinstance(part, int) else f".{part[:60]}" for part in place).removeprefix(".")
        return ConfigError(" ".join(f"{self.path}{line}: {name + ': ' if name else ''}{cause}".splitlines()))

    def validate(self, model: type[Model]) -> Model:
        """The complaint never quotes a value, which could be a key pasted into the wrong place."""
        while True:
            try:
                return self._unless_blank(model.model_validate({} if self.data is None else self.data))
            except ValidationError as error:
                faults = error.errors(include_url=False)
            if not sum(map(self._mend, faults)):
                # A misspelt key also makes the right one missing; the spelling is the cause.
                fault = next((fault for fault in faults if fault["type"] == "extra_forbidden"), faults[0])
                raise self.error(fault["loc"], _cause(fault, model))

    def _unless_blank(self, valid: Model) -> Model:
        """`budget_usd:` is what a template leaves of an unset variable, and must not mean that there is no budget."""
        for place in self.blanks:
            is_setting = place[-1] in _keys_at(type(valid), place[:-1]) and not _keys_at(type(valid), place)
            if is_setting and place[-1] in reduce(getitem, place[:-1], self.data):
                raise self.error(place, "has no value; give it one, or remove the line")
        return valid

    def _mend(self, fault: Mapping[str, Any]) -> bool:
        """`2.10` is the text "2.10" where text belongs, and a section with nothing under it is left out."""
        place: Place = fault["loc"]
        if place not in self.lines:
            return False
        parent = self.data
        for part in place[:-1]:
            parent = parent[part]
        if fault["type"] in ("string_type", "path_type") and place in self.spellings:
            parent[place[-1]] = self.spellings.pop(place)
            return True
        if fault["type"] in _CONTAINERS and fault["input"] is None and isinstance(parent, dict):
            return parent.pop(place[-1], False) is None
        return False


def _cause(fault: Mapping[str, Any], model: type[BaseModel]) -> str:
    place: Place = fault["loc"]
    if fault["type"] == "extra_forbidden":
        return "unknown key" + hint(str(place[-1]), _keys_at(model, place[:-1]))
    if fault["type"] == "too_short" and fault["ctx"]["min_length"] == 1:
        return "must not be empty"
    if fault["input"] is None and fault["type"].endswith("_type") and place:
        return "has no value"
    message: str = fault["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return _CAUSES.get(fault["type"], message)


def _keys_at(kind: Any, place: Place) -> list[str]:
    """The keys that a value of this type takes at `place`."""
    return [key for option in _options(kind) for key in _keys_of(option, place)]


def _keys_of(kind: Any, place: Place) -> list[str]:
    if get_origin(kind) in (dict, list, tuple):
        return _keys_at(get_args(kind)[get_origin(kind) is dict], place[1:]) if place else []
    if not (isinstance(kind, type) and issubclass(kind, BaseModel)):
        return []
    fields = {info.alias or name: info.annotation for name, info in kind.model_fields.items()}
    if kind.__pydantic_root_model__:
        return _keys_at(fields["root"], place)
    return _keys_at(fields.get(str(place[0])), place[1:]) if place else list(fields)


def _options(kind: Any) -> Iterator[Any]:
    """The members of a union, without annotations."""
    if get_origin(kind) in (None, dict, list, tuple):
        yield kind
    else:
        for argument in get_args(kind):
            yield from _options(argument)
