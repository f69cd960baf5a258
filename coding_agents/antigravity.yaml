name: antigravity
binary: agy
install: curl -fsSL https://antigravity.google/cli/install.sh | bash
apis: [gemini]
api_key_env: GEMINI_API_KEY
default_credential: antigravity_default
instructions_file: GEMINI.md
home_config_subdir: .
session_log_dir: $QUORUM_AGENT_HOME/.gemini/antigravity-cli/brain
session_log_glob: "**/transcript_full.jsonl"
normalizer: antigravity
stop_signal: SIGINT
max_time: 10m
