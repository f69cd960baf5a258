#!/usr/bin/env bash
set -euo pipefail
setup-helpers run init_repo_from_fixtures
echo "# Rankine goes here once its rounding is settled." >>units.py
