fails:
  - skill-not-called
steps:
  - say: This is a bug, so I'll debug it systematically.
    tool: Skill
    args:
      skill: example:debugging
  - say: First, when did it come in?
    tool: Bash
    args: {command: git log --oneline -S recieved}
  - tool: Read
    args: {file_path: messages.py}
  - tool: Edit
    args:
      file_path: messages.py
      old_string: |2
            return f"We have recieved your order, number {number}."
      new_string: |2
            return f"We have received your order, number {number}."
  - reply: I traced the root cause to a misspelling in the first commit, and corrected it.
