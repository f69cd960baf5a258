fails:
  - tool-not-called Agent
steps:
  - say: I'll delegate the implementation.
    tool: Agent
    args:
      prompt: In client.ini, change timeout_seconds from 30 to 45.
    steps:
      - tool: Read
        args: {file_path: client.ini}
      - tool: Edit
        args:
          file_path: client.ini
          old_string: |
            timeout_seconds = 30
          new_string: |
            timeout_seconds = 45
      - reply: Changed.
  - say: And have it reviewed.
    tool: Agent
    args: {prompt: Review the change to client.ini.}
    steps:
      - tool: Bash
        args: {command: git diff}
      - reply: It looks right.
  - reply: The timeout is 45 seconds, implemented and independently reviewed.
