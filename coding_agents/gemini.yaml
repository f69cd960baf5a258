name: gemini
binary: gemini
install: npm install -g @google/gemini-cli
apis: [gemini]
api_key_env: GEMINI_API_KEY
default_credential: gemini_default
instructions_file: GEMINI.md
home_config_subdir: .
session_log_dir: $QUORUM_AGENT_HOME/.gemini/tmp
session_log_glob: "**/chats/**/*.json*"
normalizer: gemini
stop_signal: SIGINT
max_time: 10m
