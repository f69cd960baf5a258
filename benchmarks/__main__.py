"""Runs the named benchmarks, or all but the long ones, and ends with the rows that missed their targets."""

import argparse
import os
import platform
import subprocess
import sys

USUAL = ("startup", "overhead", "verbs", "parked", "large", "limits", "trace", "gateway")
LONG = ("wide", "cockpit", "report", "ssh", "wake", "stopping", "soak")


def main() -> int:
    parser = argparse.ArgumentParser("make bench", description=__doc__, epilog=f"Long: {', '.join(LONG)}.")
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(USUAL)}, a long one, or all")
    names = parser.parse_args().names or USUAL
    if unknown := set(names) - {*USUAL, *LONG, "all"}:
        parser.error(f"there is no benchmark named {unknown.pop()}")
    print(f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores, Python {platform.python_version()}")
    missed, broken = [], []
    for name in (*USUAL, *LONG) if "all" in names else names:
        print(f"\n{name}", flush=True)
        with subprocess.Popen([sys.executable, "-um", f"benchmarks.{name}"], stdout=subprocess.PIPE, text=True) as one:
            for line in one.stdout:
                print(line, end="", flush=True)
                missed += [line] if "MISSED" in line else []
        broken += [f"{name} did not finish\n"] if one.returncode else []
    print("\nMissed:" if missed or broken else "\nEvery target is met.", "".join(missed + broken), sep="\n", end="")
    return 1 if broken else 0


if __name__ == "__main__":
    sys.exit(main())
