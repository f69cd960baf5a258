#!/usr/bin/env bash
set -euo pipefail
setup-helpers run init_repo_from_fixtures
