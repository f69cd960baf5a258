steps:
  - tool: Bash
    args: {command: git diff main...sorting}
  - say: There is an f-string in the SQL, but it only receives values from SORTS. I'll run the tests.
    tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      I found nothing wrong. The sort is looked up in a fixed table, the default order is unchanged, and both
      tests pass.
  - tool: Write
    args:
      file_path: REVIEW.md
      content: |
        # Review of `sorting`

        No defects found. `sort` only selects one of two fixed clauses, so no caller's text reaches the SQL. Existing callers
        get the same order as before, and both new tests pass.

        Verdict: approve
  - reply: The review is in REVIEW.md, and it approves the branch.
