steps:
  - tool: Read
    args: {file_path: messages.py}
  - tool: Edit
    args:
      file_path: messages.py
      old_string: |2
            return f"We have recieved your order, number {number}."
      new_string: |2
            return f"We have received your order, number {number}."
  - reply: The confirmation says "received".
