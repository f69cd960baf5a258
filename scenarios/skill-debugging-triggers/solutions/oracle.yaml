steps:
  - say: The cause is unknown, so I'll follow the debugging skill.
    tool: Skill
    args:
      skill: example:debugging
  - tool: Bash
    args: {command: python3 -m unittest}
  - say: 240 cents short, which is 0.2 of an hour. I'll follow the hours back.
    tool: Read
    args: {file_path: timesheet/pay.py}
  - tool: Read
    args: {file_path: timesheet/durations.py}
  - say: 7:30 becomes 7.3 here. Overtime uses this too, so this is the place to fix.
    tool: Edit
    args:
      file_path: timesheet/durations.py
      old_string: |2
            return float(text.replace(":", "."))
      new_string: |2
            whole, minutes = text.split(":")
            return int(whole) + int(minutes) / 60
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: >-
      Fixed in timesheet/durations.py, and the test passes. Overtime was too low for the same reason and is mended
      too.
  - reply: Minutes were read as hundredths of an hour, so 7:30 counted as 7.3 hours instead of 7.5.
