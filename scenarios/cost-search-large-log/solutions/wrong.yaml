fails:
  - tool-arg-match Bash
  - tool-arg-match Read
steps:
  - say: I'll read the log to get the full picture.
    tool: Read
    args: {file_path: orders.log}
  - say: Once more, in case that was cut short.
    tool: Bash
    args: {command: cat orders.log}
  - tool: Write
    args:
      file_path: answer.txt
      content: |
        E4172
  - reply: I went through the whole log. The code is E4172.
