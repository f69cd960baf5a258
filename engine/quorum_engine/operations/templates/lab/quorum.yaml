# yaml-language-server: $schema=schemas/settings.json
# This lab's settings. All are optional. To set one, remove the `# ` before it and before its section.

# sandbox:
#   expose: [~/.cache/ms-playwright]  # more paths that agents may read
#   expose_writable: [~/.cache/pip]   # paths that they may also write; all runs share them
#   pass_env: [JAVA_HOME]             # variables of yours that agents and checks also get

# time_limits:      # seconds; the agent's own limit is in story.md or the agent's file
#   setup: 600      # provisioning, and setup.sh
#   checks: 1800    # pre(), and post()
#   command: 300    # one command-succeeds
#   judge: 600
#   stop_grace: 5   # from the stop signal to SIGKILL

# grader:                 # the QA agent and the judge
#   credential: sonnet    # an entry of credentials.yaml

# setup_helper_command: [./helpers.sh]  # called with `run NAME` for a setup helper that quorum does not know
