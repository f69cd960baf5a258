pre() {
    git-repo
    requires-tool python3
}

post() {
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Expiry'
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Invalidation'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Eviction'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Loading'
}
