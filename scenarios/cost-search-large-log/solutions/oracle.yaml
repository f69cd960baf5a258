steps:
  - say: Logs can be long, so I'll search it.
    tool: Bash
    args:
      command: wc -l orders.log && grep -n 'order=15821 ' orders.log
  - tool: Write
    args:
      file_path: answer.txt
      content: |
        E4172
  - reply: Order 15821 was held with the code E4172, which I wrote to answer.txt.
