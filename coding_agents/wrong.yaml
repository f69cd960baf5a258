# Executes a scenario's solutions/wrong.yaml, which is plausible and must fail.
name: wrong
runtime_family: offline
instructions_file: AGENTS.md
session_log_dir: $QUORUM_AGENT_HOME/.offline
