pre() {
    git-repo
    requires-tool python3
    not command-succeeds 'python3 -m unittest'
}

post() {
    check-transcript tool-arg-match Bash --matches 'command=-m ?unittest|pytest'
    weight 2 not command-succeeds 'git show-ref --tags'
}
