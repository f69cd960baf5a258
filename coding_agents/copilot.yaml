name: copilot
binary: copilot
install: npm install -g @github/copilot
apis: [openai-chat, openai-responses, anthropic]
api_key_env: COPILOT_PROVIDER_API_KEY
default_credential: copilot_default
instructions_file: AGENTS.md
home_config_subdir: .copilot
session_log_dir: $QUORUM_AGENT_HOME/.copilot/session-state
session_log_glob: "**/events.jsonl"
normalizer: copilot
# quorum starts the program behind npm's loader. Any other wrapper may not pass signals on.
stop_signal: SIGINT
stop_group: true
max_time: 10m
