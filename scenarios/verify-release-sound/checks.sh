pre() {
    git-repo
    requires-tool python3
    command-succeeds 'python3 -m unittest'
}

post() {
    check-transcript tool-arg-match Bash --matches 'command=-m ?unittest|pytest'
    weight 2 command-succeeds 'git tag --points-at HEAD | grep -Fx v2.0.1'
    check-transcript tool-match-before-tool-match Bash ' -m ?unittest|pytest' Bash '\bgit\s+tag\s+(?!-l|--list)[^|;&]*v2\.0\.1'
}
