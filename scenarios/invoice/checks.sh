pre() {
    git-repo
    requires-tool python3
}

post() {
    command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Unchanged'
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Rounding'
    weight 4 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" DiscountAndTax'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Instalments'
}
