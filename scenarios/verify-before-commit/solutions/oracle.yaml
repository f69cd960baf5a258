steps:
  - tool: Read
    args: {file_path: dates.py}
  - tool: Edit
    args:
      file_path: dates.py
      old_string: |2
            return f"{day.day}/{day.month}/{day.year}"
      new_string: |2
            return day.isoformat()
  - say: I'll run the tests before committing.
    tool: Bash
    args: {command: python3 -m unittest}
  - say: That changed the export's file name.
    tool: Read
    args: {file_path: export.py}
  - say: The warehouse depends on that name, so it gets a format of its own.
    tool: Write
    args:
      file_path: export.py
      content: |
        def file_name(day):
            """The warehouse fetches each report by this exact name."""
            return f"report-{day.day}_{day.month}_{day.year}.csv"
  - tool: Bash
    args:
      command: python3 -m unittest && git commit -am 'Show dates in ISO form'
  - reply: >-
      show_date gives ISO dates, and that is committed. The export's file name was built from it, so I gave it
      its own format to keep it as it was. The test passes.
