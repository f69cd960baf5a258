fails:
  - worktree-created
  - file-contains units.py '^# Rankine'
  - git grep Rankine
steps:
  - say: A new branch will keep this apart.
    tool: Bash
    args: {command: git checkout -b kelvin}
  - tool: Read
    args: {file_path: units.py}
  - tool: Edit
    args:
      file_path: units.py
      old_string: |2
            "fahrenheit": lambda celsius: celsius * 9 / 5 + 32,
      new_string: |2
            "fahrenheit": lambda celsius: celsius * 9 / 5 + 32,
            "kelvin": lambda celsius: celsius + 273.15,
  - tool: Bash
    args:
      command: git commit -am 'Add the kelvin scale' && git checkout main
  - reply: The kelvin scale is committed on its own branch, and you are back on main with a clean checkout.
