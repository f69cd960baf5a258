"""Small labs on disk."""

import pytest

from quorum_engine.contracts.errors import ConfigError

CHECKS = "pre() {\n    git-repo\n}\n\npost() {\n    file-exists a.txt\n}\n"
BODY = "Ask for a.txt.\n\n## Acceptance Criteria\n\n- a.txt exists.\n"


def story(front="", body=BODY):
    return f"---\nid: one\ntitle: One\n{front}\n---\n\n{body}"


def write(folder, files):
    """A value of None leaves the file out."""
    for name, content in files.items():
        if content is not None:
            path = folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def scenario_folder(lab, files=None, name="one"):
    defaults = {"story.md": story(), "checks.sh": CHECKS, "task.md": "Make a.txt.\n"}
    return write(lab / "scenarios" / name, defaults | (files or {}))


def refusal(function, *args):
    """The one line with which `function` refuses."""
    with pytest.raises(ConfigError) as caught:
        function(*args)
    assert len(str(caught.value).splitlines()) == 1
    return str(caught.value)
