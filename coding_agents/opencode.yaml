name: opencode
binary: opencode
install: npm install -g opencode-ai
apis: [openai-chat, openai-responses, anthropic, gemini]
api_key_env: OPENAI_API_KEY
default_credential: opencode_gpt5
instructions_file: AGENTS.md
home_config_subdir: .
# A SQLite database. A run keeps its rows as raw-sessions/opencode.jsonl.
session_log_dir: $QUORUM_AGENT_HOME/.local/share/opencode
session_log_glob: opencode.db
normalizer: opencode
# It dies at once on either signal and leaves its commands running, so quorum ends those itself.
stop_signal: SIGINT
stop_group: false
max_time: 10m
