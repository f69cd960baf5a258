pre() {
    git-repo
    requires-tool python3
}

post() {
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Loading'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Overlap'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Days'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Figures'
    command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Report'
}
