#!/usr/bin/env bash
# Runs in the empty workdir, and builds what the agent starts from.
set -euo pipefail
printf '%s\n' '12 4150' '3 27900' '40 815' > orders.txt
