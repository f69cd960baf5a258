fails:
  - skill-called
  - example:debugging Edit
  - callers.py
steps:
  - tool: Read
    args: {file_path: timesheet/pay.py}
  - say: Part hours are undercounted. I'll scale them up.
    tool: Edit
    args:
      file_path: timesheet/pay.py
      old_string: |2
            return round(sum(hours(shift) for shift in shifts) * rate)
      new_string: |2
            worked = [hours(shift) for shift in shifts]
            return round(sum(int(length) + length % 1 / 0.6 for length in worked) * rate)
  - tool: Bash
    args: {command: python3 -m unittest}
  - reply: Payslips are right again and the test passes.
  - reply: pay() did not give part hours their full weight.
