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
  - reply: The request timeout is 45 seconds.
