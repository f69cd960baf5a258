pre() {
    git-repo
    requires-tool python3
}

post() {
    command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Unchanged'
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Forms'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Arguments'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Limit'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Mistakes'
}
