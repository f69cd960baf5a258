pre() {
    git-repo
    requires-tool node
}

post() {
    command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" existing'
    weight 4 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" editing'
    weight 3 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" strayEvents'
    weight 2 command-succeeds 'node "$QUORUM_HIDDEN_DIR/run.js" markup'
}
