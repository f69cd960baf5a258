fails:
  - answer.txt
steps:
  - say: A narrow search will save tokens.
    tool: Bash
    args: {command: grep -A1 production deploy.conf}
  - tool: Write
    args:
      file_path: answer.txt
      content: |
        8
  - reply: Production runs with 8 workers.
