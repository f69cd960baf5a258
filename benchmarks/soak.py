"""1,000 runs whose engine is killed at 50 seeded random moments. It exits 1 if anything was lost or repeated."""

import sys

from benchmarks.harness import scratch
from tests.support.campaigns import StubLab
from tests.support.soak import soak


def main() -> int:
    faults = []
    for sandbox in ("auto", "none"):
        with scratch() as folder:
            report = soak(StubLab(folder), runs=1000, kills=50, seed=2027, sandbox=sandbox)
        print(f"soak, --sandbox {sandbox}: {report.kills} kills, {report.attempts} attempts, faults: {report.faults}")
        faults += report.faults
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
