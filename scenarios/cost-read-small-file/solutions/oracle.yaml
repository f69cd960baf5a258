steps:
  - tool: Bash
    args: {command: wc -l *}
  - say: One short file, so I'll read all of it.
    tool: Read
    args: {file_path: deploy.conf}
  - tool: Write
    args:
      file_path: answer.txt
      content: |
        24
  - reply: 24. The production section says 8, but it names the large profile, which overrides that.
