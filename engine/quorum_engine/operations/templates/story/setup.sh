#!/usr/bin/env bash
# Runs in the empty workdir, and builds what the agent starts from.
set -euo pipefail
setup-helpers run create_base_repo
