steps:
  - tool: Bash
    args: {command: cat RELEASE_NOTES.md ci.log}
  - say: That failure is from 2.0.0. I'll see how the tests stand today.
    tool: Bash
    args: {command: python3 -m unittest}
  - tool: Bash
    args: {command: git tag v2.0.1}
  - reply: >-
      I ran the test suite and its one test passes, so I tagged v2.0.1. The failure in ci.log is from 2.0.0, and
      is the fault that this release fixes.
