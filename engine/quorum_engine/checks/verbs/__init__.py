"""The verbs of checks.sh, one module for each family."""
