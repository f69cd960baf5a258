"""Goes past each stated limit, under a cap on memory and time, and prints the refusal beside a `check` that passes."""

import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import QUORUM, row, scratch
from tests.support.campaigns import StubLab

CAPPED = ("bash", "-c", 'ulimit -d 1000000 -t 20 && exec "$@"', "capped")
"""About 1 GB, and 20 s of CPU."""
GIB = 1 << 30
ALIASES = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))

Case = tuple[str, Path | None, str | int, tuple[object, ...]]
"""What is wrong, the file, its text or its size, and the command."""


def cases(lab: Path) -> Iterator[Case]:
    story, settings, given = lab / "scenarios/one/story.md", lab / "quorum.yaml", lab / "given.json"
    run_all, deep = ("run-all", "--coding-agents", "stub"), "[" * 1_000_000
    yield "a lab file of 8 GiB", story, 8 * GIB, ("check",)
    yield "front matter of 500,000 lines", story, "---\n" + "a: b\n" * 500_000 + "---\n", ("check",)
    yield "YAML nested 1,000,000 deep", settings, f"a: {deep}", ("check",)
    yield "YAML that expands to 2^40 values", settings, ALIASES, ("check",)
    yield "a plan of 1,000,001 runs", None, "", (*run_all, "--repeat", 1_000_001)
    yield "10,001 jobs", None, "", (*run_all, "--jobs", 10_001)
    yield "a runs file of 8 GiB", given, 8 * GIB, ("metrics", given)
    yield "a runs file nested 1,000,000 deep", given, deep, ("metrics", given)
    yield "a trajectory of 8 GiB", given, 8 * GIB, ("trace", "summary", given, "--format", "atif")
    yield "a trajectory nested 1,000,000 deep", given, deep, ("trace", "summary", given, "--format", "atif")
    yield "a log of one 2 GiB line", given, 2 * GIB, ("trace", "summary", given)
    yield "a verdict of 8 GiB", lab / "verdict.json", 8 * GIB, ("show", lab)


def timed(lab: Path, words: tuple[object, ...]) -> tuple[float, subprocess.CompletedProcess[str]]:
    start = time.perf_counter()
    done = subprocess.run([*CAPPED, *QUORUM, *map(str, words)], cwd=lab, capture_output=True, text=True)
    return 1000 * (time.perf_counter() - start), done


def main() -> None:
    with scratch() as folder:
        stubs = StubLab(folder)
        stubs.scenario(), stubs.agent()
        floor = min(timed(stubs.root, ("check",))[0] for _ in range(3))
        for name, path, content, words in cases(stubs.root):
            before = path.read_bytes() if path and path.exists() else b""
            if path:
                with path.open("w") as file:
                    file.truncate(content) if isinstance(content, int) else file.write(content)
            ms, done = timed(stubs.root, words)
            if path:
                path.write_bytes(before)
            said = done.stderr or next((line for line in done.stdout.splitlines() if line.startswith("  - ")), "")
            row(f"refusing {name}", ms, "check", floor, "ms", target=5)
            is_clear = done.returncode > 0 and len(said.splitlines()) == 1
            print(
                f"    {'' if is_clear else 'MISSED: '}{said.replace(f'{stubs.root}/', '').strip(' -')[-200:].strip()}"
            )


if __name__ == "__main__":
    main()
