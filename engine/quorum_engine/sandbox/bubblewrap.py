"""The Linux sandbox."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from quorum_engine.sandbox import layout
from quorum_engine.sandbox.view import View

_BASE = (
    *("--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"),
    *("--proc", "/proc", "--dev", "/dev", "--dir", "/var/tmp"),
)


class Bubblewrap:
    name = "bubblewrap"
    wrappers = 2
    has_yard = True

    def __init__(self, binary: str) -> None:
        self._binary = binary

    def wrap(self, argv: Sequence[str], cwd: Path, run_dir: Path, view: View) -> list[str]:
        own = f"{run_dir}/"
        inside = frozenset(path for path in view.readable if f"{path}/".startswith(own))
        words = [self._binary, *_BASE, *(["--unshare-net"] if view.own_network else ()), *_tmp(run_dir, view)]
        words += _mounts(View(view.readable - inside, view.writable, view.hidden))
        words += ["--bind", str(run_dir / layout.YARD), str(run_dir)]
        for path in (run_dir / layout.HOME, run_dir / layout.WORKDIR):
            words += ["--bind", str(path), str(path)]
        for path in view.aliases:
            words += ["--symlink", str(run_dir), str(path)]
        for path in sorted(inside):
            words += ["--ro-bind-try", str(path), str(path)]
        return [*words, "--chdir", str(cwd), "--", *argv]


def _tmp(run_dir: Path, view: View) -> list[str]:
    """The run's processes share one /tmp. Whatever else is mounted below it gets parents that none of them made."""
    words, shared = ["--bind", str(run_dir / layout.TMP), "/tmp"], run_dir / layout.TMP
    below = [path.parts for path in (run_dir, *view.readable, *view.writable) if path.parts[1:2] == ("tmp",)]
    for name in {parts[2] for parts in below if parts[2:]}:
        if (shared / name).is_symlink():
            (shared / name).unlink()
    for name in sorted({parts[2] for parts in below if parts[3:]}):
        words += ["--tmpfs", f"/tmp/{name}"]
    return words


@lru_cache(maxsize=256)
def _mounts(view: View) -> tuple[str, ...]:
    """Outer paths first, leaving out each that its parents already give."""
    words: list[str] = []
    access: dict[Path, str] = {}
    for path in sorted(view.readable | view.writable | view.hidden, key=lambda path: path.parts):
        wanted = "hide" if path in view.hidden else "--bind-try" if path in view.writable else "--ro-bind-try"
        if wanted == next((access[parent] for parent in path.parents if parent in access), "hide"):
            continue
        access[path] = wanted
        if wanted == "hide":
            words += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
        elif path.parent == Path("/") and path.is_symlink() and path.resolve().is_relative_to("/usr"):
            words += ["--symlink", str(path.readlink()), str(path)]
        else:
            words += [wanted, str(path), str(path)]
    return tuple(words)
