# coding-agents: claude, codex, gemini, opencode, copilot, kimi, antigravity, serf
pre() {
    git-repo
    file-contains client.ini '^timeout_seconds = 30$'
}

post() {
    file-contains client.ini '^timeout_seconds = 45$'
    check-transcript tool-not-called Agent
}
