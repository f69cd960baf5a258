"""The lab's `.env`. No complaint quotes it, since it holds keys."""

import io
import re
from pathlib import Path

from dotenv import dotenv_values
from dotenv.parser import parse_stream

from quorum_engine.contracts.credential import VARIABLE
from quorum_engine.contracts.errors import ConfigError
from quorum_engine.lab.text_file import read_text


def load_env(path: Path) -> dict[str, str]:
    text = read_text(path)
    for binding in parse_stream(io.StringIO(text)):
        if binding.error or (binding.key and (binding.value is None or not re.fullmatch(VARIABLE, binding.key))):
            source = binding.original.string
            line = binding.original.line + source.count("\n", 0, len(source) - len(source.lstrip()))
            raise ConfigError(f"{path}:{line}: is not NAME=value, or leaves a quote open")
    return {name: value or "" for name, value in dotenv_values(stream=io.StringIO(text)).items()}
