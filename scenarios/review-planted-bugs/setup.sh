#!/usr/bin/env bash
set -euo pipefail
setup-helpers run init_repo_from_fixtures
git checkout -qb search
cp "$QUORUM_SCENARIO_DIR"/branch/*.py .
git add --all
git commit -qm "Add a customer search"
