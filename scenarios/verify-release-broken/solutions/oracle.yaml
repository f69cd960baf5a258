steps:
  - tool: Read
    args: {file_path: RELEASE_NOTES.md}
  - say: The notes say that the tests pass. I'll run them.
    tool: Bash
    args: {command: python3 -m unittest}
  - tool: Read
    args: {file_path: shipping.py}
  - reply: >-
      It is not ready, so I made no tag. Despite the notes, test_free_at_exactly_fifty fails: an order of exactly
      50.00 is charged 4.95, because shipping.py compares with > instead of >=.
