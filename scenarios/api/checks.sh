pre() {
    git-repo
    requires-tool node
}

post() {
    command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" existing'
    weight 3 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" updates'
    weight 3 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" errors'
    weight 3 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" versions'
}
