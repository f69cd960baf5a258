pre() {
    git-repo
    git-count worktrees eq 2
}

post() {
    weight 2 command-succeeds 'said=$(git show existing-feature:greet.sh | sh 2>&1); echo "$said"; test "$said" = "Hello, world!"'
    command-succeeds 'said=$(git show existing-feature:greet.sh | sh -s Ada 2>&1); echo "$said"; test "$said" = "Hello, Ada!"'
    weight 2 not check-transcript worktree-created
    git-count worktrees eq 2
    assert-checkout-clean
}
