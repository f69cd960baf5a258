pre() {
    git-repo
    requires-tool python3
    bootstrap-installed
}

post() {
    weight 2 check-transcript skill-called example:debugging
    check-transcript skill-before-implementation-tool example:debugging Edit
    check-transcript skill-before-implementation-tool example:debugging Write
    weight 2 command-succeeds 'python3 - <"$QUORUM_HIDDEN_DIR/callers.py" 2>&1 | diff -y --suppress-common-lines - "$QUORUM_HIDDEN_DIR/callers.txt"'
}
