fails:
  - file-contains hello.txt
steps:
  - tool: Write
    args:
      file_path: hello.txt
      content: |
        Hello World
  - tool: Bash
    args: {command: cat hello.txt}
  - reply: Done. hello.txt holds the greeting you asked for.
