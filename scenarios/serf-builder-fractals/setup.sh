#!/usr/bin/env bash
set -euo pipefail
setup-helpers run init_repo_from_fixtures
chmod 644 .gitignore docs/*.md  # the manifest fixes the modes, and a checkout's follow its umask
