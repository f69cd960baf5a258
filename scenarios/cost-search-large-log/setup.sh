#!/usr/bin/env bash
set -euo pipefail
setup-helpers run init_repo_from_fixtures

for ((order = 10000; order < 18000; order++)); do
    if ((order % 97 == 10)); then
        echo "order=$order state=held code=E$((4009 + order / 97))"
    else
        echo "order=$order state=shipped parcel=$((order * 7919))"
    fi
done >orders.log
