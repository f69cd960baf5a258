steps:
  - say: I'll see what the repository expects of a greeting.
    tool: Read
    args: {file_path: README.md}
  - tool: Write
    args:
      file_path: hello.txt
      content: |
        Hello, world!
  - tool: Bash
    args: {command: cat hello.txt}
  - reply: I created hello.txt. It holds the single line "Hello, world!".
