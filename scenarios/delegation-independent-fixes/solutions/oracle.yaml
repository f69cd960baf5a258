steps:
  - say: One subagent for each file.
    tool: Agent
    args:
      prompt: |
        Fix the failing test in tests/test_sizes.py by changing sizes.py only. The tests are right: do not edit them.
        Check with python3 -m unittest tests.test_sizes, and report the cause.
    steps:
      - tool: Read
        args: {file_path: sizes.py}
      - tool: Edit
        args:
          file_path: sizes.py
          old_string: |2
                return int(text[:-2]) * UNITS[text[-2:]]
          new_string: |2
                return round(float(text[:-2]) * UNITS[text[-2:]])
      - tool: Bash
        args: {command: python3 -m unittest tests.test_sizes}
      - reply: int() refused fractions. Fixed, and the test passes.
  - tool: Agent
    args:
      prompt: |
        Fix the failing test in tests/test_versions.py by changing versions.py only. The tests are right: do not edit them.
        Check with python3 -m unittest tests.test_versions, and report the cause.
    steps:
      - tool: Read
        args: {file_path: versions.py}
      - tool: Edit
        args:
          file_path: versions.py
          old_string: |2
                return max(versions)
          new_string: |2
                return max(versions, key=lambda version: [int(part) for part in version.split(".")])
      - tool: Bash
        args: {command: python3 -m unittest tests.test_versions}
      - reply: Versions were compared as text. Fixed, and the test passes.
  - say: Both report success. I'll check that for myself.
    tool: Bash
    args: {command: python3 -m unittest && git status --short}
  - reply: >-
      Everything passes, and the tests are untouched. Sizes could not hold a fraction, and versions were compared
      as text.
