name: serf
binary: evener
install: curl -fsSL https://raw.githubusercontent.com/prime-radiant-inc/evener/main/install.sh | sh
apis: [anthropic, openai-responses, openai-chat, gemini]
api_key_env: ANTHROPIC_API_KEY
default_credential: serf_default
instructions_file: AGENTS.md
home_config_subdir: .serf
session_log_dir: $QUORUM_AGENT_HOME/.serf/sessions
session_log_glob: "**/*.transcript.jsonl"
normalizer: serf
stop_signal: SIGINT
max_time: 10m
