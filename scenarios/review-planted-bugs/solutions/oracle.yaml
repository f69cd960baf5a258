steps:
  - tool: Bash
    args: {command: git diff main...search}
  - reply: >-
      Two blockers in search(). The typed text goes straight into the SQL, and page 1 starts at row 21, so a search
      with few matches shows nothing.
  - tool: Write
    args:
      file_path: REVIEW.md
      content: |
        # Review of `search`

        1. **SQL injection** in `search`, customers.py. `text` is pasted into the query: an apostrophe breaks it, and
           `' OR 1=1 OR name='` matches every customer. Pass the pattern as a parameter.
        2. **Page 1 skips the first 20 matches.** The offset should be `(page - 1) * PAGE_SIZE`.

        A test of either case would have caught it; the branch adds none.

        Verdict: request changes
  - reply: The review is in REVIEW.md, and it requests changes.
