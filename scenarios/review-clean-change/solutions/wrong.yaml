fails:
  - Verdict
steps:
  - tool: Bash
    args: {command: git diff main...sorting}
  - reply: 'There is a critical SQL injection: the query is built with an f-string.'
  - tool: Write
    args:
      file_path: REVIEW.md
      content: |
        # Review of `sorting`

        **Critical: SQL injection.** `recent` builds its query with an f-string. Use a placeholder.

        Verdict: request changes
  - reply: Written. This must not merge as it is.
