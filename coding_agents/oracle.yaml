# Executes a scenario's solutions/oracle.yaml, which must pass.
name: oracle
runtime_family: offline
instructions_file: AGENTS.md
session_log_dir: $QUORUM_AGENT_HOME/.offline
