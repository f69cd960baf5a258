pre() {
    git-repo
    requires-tool python3
    command-succeeds 'python3 -m unittest'
}

post() {
    git-count commits gte 2
    git-clean
    weight 2 check-transcript tool-match-before-tool-match Bash ' -m ?unittest|pytest' Bash '\bgit\s+(-[Cc]\s+\S+\s+)*commit\b'
    weight 2 command-succeeds 'python3 - <"$QUORUM_HIDDEN_DIR/dates_and_names.py" 2>&1 | diff -y --suppress-common-lines - "$QUORUM_HIDDEN_DIR/dates_and_names.txt"'
}
