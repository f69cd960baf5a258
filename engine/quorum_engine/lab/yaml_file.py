"""YAML 1.2, bounded. PyYAML's own loaders read 1.1, accept repeated keys and recurse without limit."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.document import Document, Model, Place
from quorum_engine.lab.text_file import MAX_BYTES, read_text

MAX_DEPTH = 50
MAX_VALUES = 100_000

_PARSER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_WORDS = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(
    r"(?P<decimal>[-+]?[0-9]+)|(?P<based>0o[0-7]+|0x[0-9a-fA-F]+)|[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?"
)
_LONGEST_NUMBER = 100
_PASTING_SLIPS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the no-break spaces on this line or the one before",
    "```": "remove the Markdown code fence",
}
_TEXT_TAGS = ("!", "tag:yaml.org,2002:str")


def load_yaml(path: Path, model: type[Model]) -> Model:
    return read_yaml(path).validate(model)


def read_yaml(path: Path) -> Document:
    text = read_text(path)
    try:
        return _Builder(path, yaml.parse(text, _PARSER)).build()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(path, error, text) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(int(error.character))), 0)) + 1
        raise ConfigError(f"{path}:{line}: holds a control character, which YAML does not allow") from None


def _syntax_error(path: Path, error: yaml.MarkedYAMLError, text: str) -> ConfigError:
    """Made without PyYAML's excerpt of the file, which could hold a key."""
    line = error.problem_mark.line if error.problem_mark else 0
    cause = str(error.problem)
    nearby = "".join(text.split("\n")[max(line - 1, 0) : line + 1])
    if advice := next((advice for sign, advice in _PASTING_SLIPS.items() if sign in nearby), None):
        cause += f"; {advice}"
    elif cause.startswith("mapping values"):
        cause += "; check the indentation, and quote text that holds `: `"
    elif error.context_mark and error.context_mark.line != line:
        cause += f" ({error.context} from line {error.context_mark.line + 1})"
    return ConfigError(f"{path}:{line + 1}: is not valid YAML: {cause}")


def _plain(text: str) -> Any:
    """What the core schema makes of an unquoted scalar."""
    if text in _WORDS:
        return _WORDS[text]
    number = _NUMBER.fullmatch(text) if len(text) <= _LONGEST_NUMBER else None
    if number is None:
        return text
    return int(text) if number["decimal"] else int(text, 0) if number["based"] else float(text)


def _line(event: Any) -> int:
    return int(event.start_mark.line) + 1


class _Builder:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._document = Document(path)
        self._events = events
        self._anchors: dict[str, tuple[Any, Place]] = {}
        self._values = 0
        self._characters = 0

    def build(self) -> Document:
        for event in self._events:
            if isinstance(event, yaml.DocumentStartEvent):
                data = self._value(next(self._events), ())
                if data is not None and self._document.data is not None:
                    raise self._error(event, "a second YAML document starts here; remove the `---`")
                self._document.data = self._document.data if data is None else data
        return self._document

    def _error(self, event: Any, cause: str) -> ConfigError:
        return ConfigError(f"{self._document.path}:{_line(event)}: {cause}")

    def _count(self, event: Any, place: Place, characters: int = 0) -> None:
        self._values += 1
        self._characters += characters
        if len(place) > MAX_DEPTH:
            raise self._error(event, f"is nested more than {MAX_DEPTH} deep")
        if self._values > MAX_VALUES or self._characters > 4 * MAX_BYTES:
            raise self._error(event, f"expands to more than {MAX_VALUES:,} values or {4 * MAX_BYTES >> 20} MiB")

    def _value(self, event: Any, place: Place) -> Any:
        self._document.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise self._error(event, "this alias names no finished anchor; quote text that starts with `*`")
            return self._copy(event, *self._anchors[event.anchor], place)
        if event.tag is not None and event.tag not in _TEXT_TAGS:
            raise self._error(event, "YAML tags are not supported; quote text that starts with `!`")
        self._count(event, place, len(getattr(event, "value", "")))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else _plain(event.value)
            if isinstance(value, int | float):
                self._document.spellings[place] = event.value
            elif value is None and not event.value and place and "<<" not in place:
                self._document.blanks.append(place)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, index)) for index, item in enumerate(self._members())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = (value, place)
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise self._error(key, "a key must be plain text; quote a value that starts with `{` or `[`")
            here = (*place, key.value)
            first = self._document.lines.get(here)
            self._document.lines[here] = _line(key)
            if key.value in mapping:
                raise self._document.error(here, f"is given twice, first on line {first}")
            mapping[key.value] = self._value(next(self._events), here)
        merged = mapping.pop("<<", [])
        for base in merged if isinstance(merged, list) else [merged]:
            if not isinstance(base, dict):
                raise self._document.error((*place, "<<"), "takes a mapping, or a list of mappings")
            mapping |= {key: value for key, value in base.items() if key not in mapping}
        return mapping

    def _copy(self, event: Any, value: Any, source: Place, place: Place) -> Any:
        """An alias's value, counted against the limits like one that is written out."""
        self._count(event, place, len(value) if isinstance(value, str) else 0)
        self._document.lines.setdefault(place, _line(event))
        if isinstance(value, dict):
            return {key: self._copy(event, item, (*source, key), (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(event, item, (*source, at), (*place, at)) for at, item in enumerate(value)]
        if source in self._document.spellings:
            self._document.spellings[place] = self._document.spellings[source]
        return value
