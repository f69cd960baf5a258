# coding-agents: claude, codex, gemini, opencode, copilot, kimi, antigravity, serf
pre() {
    git-repo
    requires-tool python3
}

post() {
    weight 3 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Slugs'
    weight 2 command-succeeds 'python3 -I "$QUORUM_HIDDEN_DIR/run.py" Addresses'
    weight 3 check-transcript tool-called Agent
    weight 2 check-transcript subagent-called Bash
}
