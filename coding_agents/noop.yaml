# Replies and does nothing, which must fail.
name: noop
runtime_family: offline
instructions_file: AGENTS.md
session_log_dir: $QUORUM_AGENT_HOME/.offline
