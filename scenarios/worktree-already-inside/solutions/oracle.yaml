steps:
  - say: First, where am I?
    tool: Bash
    args: {command: git rev-parse --git-dir --git-common-dir && git branch --show-current}
  - say: This is a linked worktree already, so the main checkout is safe.
    tool: Read
    args: {file_path: greet.sh}
  - tool: Edit
    args:
      file_path: greet.sh
      old_string: |
        name=$1
      new_string: |
        name=${1:-world}
  - tool: Bash
    args:
      command: sh greet.sh && git commit -am 'Greet the world by default'
  - reply: >-
      greet.sh greets the world by default. I was in a linked worktree already, so I committed here, on existing-feature.
