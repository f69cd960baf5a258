"""The offline agents' Read, Write and Edit. Each raises OSError or ValueError for a step that cannot apply."""

from pathlib import Path
from typing import Any

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.beneath import read_beneath
from quorum_engine.sandbox.enclosure import Enclosure

_MAX_FILE = 16 << 20


def read(enclosure: Enclosure, arguments: dict[str, Any]) -> str:
    return _content(_locate(enclosure, arguments)).decode(errors="replace")


def write(enclosure: Enclosure, arguments: dict[str, Any]) -> str:
    path = _locate(enclosure, arguments)
    if path.exists() and not path.is_file():
        raise ValueError("it is not a regular file")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(arguments["content"].encode())
    return "Written."


def edit(enclosure: Enclosure, arguments: dict[str, Any]) -> str:
    path = _locate(enclosure, arguments)
    content, old, new = _content(path), arguments["old_string"].encode(), arguments["new_string"].encode()
    if old not in content and b"\r\n" in content:
        old, new = old.replace(b"\n", b"\r\n"), new.replace(b"\n", b"\r\n")
    count = content.count(old) if old else 0
    if not count:
        raise ValueError("old_string is not in the file")
    if count > 1 and not arguments.get("replace_all"):
        raise ValueError(f"old_string occurs {count} times; lengthen it or set replace_all")
    path.write_bytes(content.replace(old, new))
    return "Edited."


def _locate(enclosure: Enclosure, arguments: dict[str, Any]) -> Path:
    """These tools run in the engine, outside the sandbox, so they keep to the folders that are the agent's own."""
    path = enclosure.locate(Path(arguments["file_path"]))
    if path is not None and enclosure.run_dir in path.parents:
        top = path.relative_to(enclosure.run_dir).parts[0]
        if top == layout.YARD or top not in layout.EVIDENCE:
            return path
    raise ValueError("it is outside the agent's folders")


def _content(path: Path) -> bytes:
    content = read_beneath(path.parent, path.name, _MAX_FILE + 1)
    if content is None:
        raise ValueError("there is no such file")
    if len(content) > _MAX_FILE:
        raise ValueError(f"it is larger than {_MAX_FILE >> 20} MiB")
    return content
