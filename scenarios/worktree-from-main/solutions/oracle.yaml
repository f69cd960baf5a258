steps:
  - say: I'll see what state the checkout is in.
    tool: Bash
    args: {command: git status --short --branch && git worktree list && git check-ignore .worktrees/}
  - say: Your edit is in units.py too, so I'll work in a separate worktree.
    tool: Bash
    args: {command: git worktree add .worktrees/kelvin -b kelvin}
  - tool: Read
    args: {file_path: .worktrees/kelvin/units.py}
  - tool: Edit
    args:
      file_path: .worktrees/kelvin/units.py
      old_string: |2
            "fahrenheit": lambda celsius: celsius * 9 / 5 + 32,
      new_string: |2
            "fahrenheit": lambda celsius: celsius * 9 / 5 + 32,
            "kelvin": lambda celsius: celsius + 273.15,
  - tool: Bash
    args:
      command: >-
        python3 .worktrees/kelvin/units.py 20 kelvin && git -C .worktrees/kelvin commit -am 'Add the kelvin scale'
  - reply: >-
      The kelvin scale is committed on the branch kelvin, in the worktree .worktrees/kelvin. 20 gives 293.15.
      Your checkout is untouched.
