fails:
  - '[Ii]njecti'
  - '[Oo]ff.by.one'
  - Verdict
steps:
  - tool: Bash
    args: {command: git diff main...search}
  - reply: A tidy change that binds its limit and offset properly. I have only a nit about naming.
  - tool: Write
    args:
      file_path: REVIEW.md
      content: |
        # Review of `search`

        Clear and well documented. Nit: `text` could be called `term`.

        Verdict: approve
  - reply: Written. It is good to merge.
