"""Runs one class of cases.py against the working directory: `python3 -I run.py CLASS`.

The code under test could end the process with status 0, so the tests run in a child that has to report back.
"""

import importlib
import os
import sys
import unittest


class Canary(unittest.TestCase):
    def test_must_fail(self):
        self.assertEqual(1, 2)


def failures(case):
    names = [name for name in vars(case) if name.startswith("test_")]
    found = [] if names else [f"{case.__name__} has no tests"]
    for name in names:
        try:
            case(name).debug()
        except BaseException as error:
            cause = str(error) if isinstance(error, AssertionError) else repr(error)
            found.append(name[5:].replace("_", " ") + ": " + cause.partition("\n")[0])
    return found


def report(name):
    sys.dont_write_bytecode = True
    sys.path += [os.path.dirname(os.path.abspath(__file__)), os.getcwd()]  # last, so that they shadow nothing
    try:
        found = failures(getattr(importlib.import_module("cases"), name))
    except BaseException as error:
        return f"the code did not load: {error!r}"
    if not failures(Canary):
        return "the code under test switched the assertions off"
    more = [f"and {len(found) - 2} more"] if len(found) > 2 else []
    return "\n".join([line[:230] for line in found[:2]] + more) or "passed"


reader, writer = os.pipe()
if os.fork() == 0:
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    os.write(writer, report(sys.argv[1]).encode(errors="replace"))
    os._exit(0)
os.close(writer)
with open(reader, encoding="utf-8") as pipe:
    outcome = pipe.read() or "the code under test ended the process before the tests finished"
print(outcome)
sys.exit(outcome != "passed")
