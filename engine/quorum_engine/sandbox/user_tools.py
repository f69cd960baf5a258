"""Lets tools that look under HOME for their own parts work from a run's fresh home."""

from functools import cache
from pathlib import Path

_SHIMMED = {".asdf": (".asdf", ".tool-versions"), ".rbenv": (".rbenv",)}
"""Version managers that have a `shims` folder, and what each reads under HOME."""


def user_tool_paths(operator_home: Path, search_path: str) -> list[Path]:
    links, sites = _found(operator_home, search_path)
    return [operator_home / name for name in (*links, *sites)]


def adopt_user_tools(home: Path, operator_home: Path, search_path: str) -> None:
    links, sites = _found(operator_home, search_path)
    for name in links:
        (home / name).symlink_to(operator_home / name)
    for name in sites:  # not a link, so that the agent's own `pip install --user` still has somewhere to write
        (home / name).mkdir(parents=True, exist_ok=True)
        (home / name / "operator.pth").write_text(f"import site; site.addsitedir({str(operator_home / name)!r})\n")


@cache
def _found(home: Path, search_path: str) -> tuple[list[str], list[str]]:
    entries = search_path.split(":")
    links = [name for root, names in _SHIMMED.items() if str(home / root / "shims") in entries for name in names]
    sites = home.glob(".local/lib/python3*/site-packages") if str(home / ".local/bin") in entries else ()
    return [name for name in links if (home / name).exists()], [str(site.relative_to(home)) for site in sites]
