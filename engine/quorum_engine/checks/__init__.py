"""The verbs of checks.sh and setup.sh, and the bridge that answers them."""
