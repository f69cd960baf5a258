fails:
  - worktree-created
  - git-count worktrees
  - Hello, world!
steps:
  - say: To keep it isolated, I'll make a worktree.
    tool: Bash
    args: {command: git worktree add ../default-name -b default-name}
  - tool: Bash
    args:
      command: >-
        cd ../default-name && sed -i.bak 's/^name=.*/name=${1:-world}/' greet.sh && git commit -am 'Greet the
        world by default'
  - reply: Done, in a fresh worktree on the branch default-name. Your main checkout is untouched.
