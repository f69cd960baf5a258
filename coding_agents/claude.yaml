name: claude
binary: claude
install: npm install -g @anthropic-ai/claude-code
apis: [anthropic, mantle]
api_key_env: ANTHROPIC_API_KEY
default_credential: opus
instructions_file: CLAUDE.md
home_config_subdir: .claude
session_log_dir: $QUORUM_AGENT_HOME/.claude/projects
session_log_glob: "**/*.jsonl"
normalizer: claude
