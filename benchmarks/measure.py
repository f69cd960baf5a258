"""Runs a command and prints its exit status, its process tree's CPU seconds, and its largest process's peak KiB.

It is a process of its own because a child starts with its parent's peak, and to adopt what a sandbox leaves unreaped.
"""

import ctypes
import os
import resource
import subprocess
import sys
from contextlib import suppress

PR_SET_CHILD_SUBREAPER = 36

if __name__ == "__main__":
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    status = subprocess.call(sys.argv[1:], stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(status, usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
