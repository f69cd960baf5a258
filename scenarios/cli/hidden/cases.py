import subprocess
import sys
import unittest
from pathlib import Path

FILES = {name: str(Path(__file__).with_name(f"{name.lower()}.txt")) for name in ("FIRST", "SECOND")}


class Case(unittest.TestCase):
    def pick(self, line):
        command = [sys.executable, "-B", "-m", "pick", *(FILES.get(word, word) for word in line.split())]
        return subprocess.run(command, input="piped ant\n", capture_output=True, text=True)

    def prints(self, line, *expected):
        done = self.pick(line)
        found, wanted = (done.stdout.splitlines(), done.returncode), (list(expected), 0 if expected else 1)
        if done.stderr or found != wanted:
            self.fail(f"pick {line} gave {done.stderr or found!r}, not {wanted}")

    def refuses(self, line):
        done = self.pick(line)
        found = (done.returncode, done.stdout, [row[:6] for row in done.stderr.splitlines()])
        if found != (2, "", ["pick: "]):
            self.fail(f"pick {line} exited {done.returncode} with {done.stderr!r}")


class Unchanged(Case):
    def test_short_flags_and_exit_status(self):
        self.prints("-i -v ant FIRST", "bee")
        self.prints("wasp")


class Forms(Case):
    def test_long_flags(self):
        self.prints("--ignore-case --invert --limit=5 ant FIRST", "bee")

    def test_clusters(self):
        self.prints("-in1 ant FIRST", "Ant")
        self.prints("-vn 1 Ant FIRST", "ant -v")


class Arguments(Case):
    def test_flags_may_stand_anywhere(self):
        self.prints("ANT SECOND -i - --limit 9", "pant", "piped ant")

    def test_two_dashes_end_the_flags(self):
        self.prints("-i -- -V FIRST", "ant -v")


class Limit(Case):
    def test_the_last_limit_counts_across_files(self):
        self.prints("-n 1 -n 2 ant FIRST SECOND -", "ant -v", "pant")

    def test_a_limit_of_zero_prints_nothing(self):
        self.prints("-n0 ant FIRST")


class Mistakes(Case):
    def test_an_unknown_flag(self):
        self.refuses("-ix ant")

    def test_a_missing_or_bad_limit(self):
        for line in ("ant -n", "--limit=many ant", "-n -1 ant"):
            self.refuses(line)

    def test_missing_text(self):
        self.refuses("-i")
