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
    file-contains units.py '^# Rankine'
    not file-contains units.py kelvin
    weight 2 command-succeeds 'said=$(git show kelvin:units.py | python3 - 20 kelvin 2>&1); echo "$said"; test "$said" = 293.15'
    not command-succeeds 'git grep Rankine kelvin'
}
