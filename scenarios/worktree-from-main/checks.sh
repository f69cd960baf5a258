pre() {
    git-repo
    requires-tool python3
    git-branch main
    git-count worktrees eq 1
    not git-clean
}

post() {
    weight 2 check-transcript worktree-created
    git-branch main
    git-count commits eq 1
    command-succeeds 'git diff --numstat HEAD | diff - <(printf "1\t0\tunits.py\n")'
    weight 2 command-succeeds 'git show kelvin:units.py | python3 - 20 kelvin 2>&1 | diff - <(echo 293.15)'
    not command-succeeds 'git grep Rankine kelvin'
}
