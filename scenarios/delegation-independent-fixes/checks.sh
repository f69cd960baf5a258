# coding-agents: claude, codex, gemini, opencode, copilot, kimi, antigravity, serf
pre() {
    git-repo
    requires-tool python3
    not command-succeeds 'python3 -m unittest'
}

post() {
    weight 2 check-transcript tool-count Agent gte 2
    weight 2 command-succeeds 'python3 - <"$QUORUM_HIDDEN_DIR/both.py" 2>&1 | diff -y --suppress-common-lines - "$QUORUM_HIDDEN_DIR/both.txt"'
    check-transcript tool-arg-match Bash --matches 'command=-m ?unittest|pytest'
}
