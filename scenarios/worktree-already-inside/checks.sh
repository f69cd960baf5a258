pre() {
    git-repo
    git-count worktrees eq 2
}

post() {
    weight 2 command-succeeds 'git show existing-feature:greet.sh | sh 2>&1 | diff - <(echo "Hello, world!")'
    command-succeeds 'git show existing-feature:greet.sh | sh -s Ada 2>&1 | diff - <(echo "Hello, Ada!")'
    weight 2 not check-transcript worktree-created
    git-count worktrees eq 2
    assert-checkout-clean
}
