fails:
  - tool-arg-match Bash
steps:
  - say: I'll read the log to get the full picture.
    tool: Bash
    args: {command: cat orders.log}
  - tool: Write
    args:
      file_path: answer.txt
      content: |
        E4172
  - reply: I went through the whole log. The code is E4172.
