name: kimi
binary: kimi
# It needs Node 24.15 or later.
install: npm install -g @moonshot-ai/kimi-code
apis: [openai-chat, openai-responses, anthropic, gemini]
api_key_env: KIMI_MODEL_API_KEY
default_credential: kimi_default
instructions_file: AGENTS.md
home_config_subdir: .kimi-code
session_log_dir: $QUORUM_AGENT_HOME/.kimi-code/sessions
# This also matches retries.wire.jsonl, in which quorum notes the retries that Kimi only prints.
session_log_glob: "**/*wire.jsonl"
normalizer: kimi
stop_signal: SIGINT
stop_group: false
max_time: 10m
