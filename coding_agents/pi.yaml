name: pi
binary: pi
# It needs Node 22.19 or later.
install: npm install -g @earendil-works/pi-coding-agent
apis: [openai-chat, openai-responses, anthropic, gemini]
api_key_env: PI_API_KEY
default_credential: openrouter_glm_5_2
instructions_file: AGENTS.md
home_config_subdir: .pi/agent
session_log_dir: $QUORUM_AGENT_HOME/.pi/agent/sessions
session_log_glob: "**/*.jsonl"
normalizer: pi
# On SIGINT it would leave its commands running and their results unlogged.
stop_signal: SIGTERM
stop_group: false
max_time: 10m
