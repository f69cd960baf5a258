name: codex
binary: codex
install: npm install -g @openai/codex
apis: [openai-responses]
api_key_env: OPENAI_API_KEY
default_credential: codex_sub
instructions_file: AGENTS.md
home_config_subdir: .codex
session_log_dir: $QUORUM_AGENT_HOME/.codex/sessions
session_log_glob: "**/rollout-*.jsonl"
normalizer: codex
stop_signal: SIGINT
max_time: 10m
