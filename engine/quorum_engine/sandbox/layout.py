"""The names inside a run's folder."""

HOME = "home"
WORKDIR = "coding-agent-workdir"
YARD = ".yard"
TMP = ".tmp"
UNGRADED = ".ungraded.json"
HELD = ".held"

VERDICT = "verdict.json"
PHASE = "phase.json"
TRAJECTORY = "trajectory.json"
SESSION = "session.jsonl"
RAW_SESSIONS = "raw-sessions"
USAGE = "coding-agent-token-usage.json"
GENERATIONS = "openrouter-generations.json"
CREDENTIALS = "credentials.snapshot.yaml"
OUTPUT = "agent-output.log"
CHECK_OUTPUT = "checks-output.log"
DIFF = "changes.diff"
CAST = "terminal.cast"
SCREEN = "screen.txt"
QA = "gauntlet-agent"
REGRADES = "regrades"
BEFORE_CHECKS = "before-checks"
PRUNED = "pruned.json"

EVIDENCE = frozenset(
    {YARD, TMP, UNGRADED, HELD, VERDICT, PHASE, TRAJECTORY, SESSION, RAW_SESSIONS, USAGE, GENERATIONS, CREDENTIALS}
    | {OUTPUT, CHECK_OUTPUT, DIFF, CAST, SCREEN, QA, REGRADES, BEFORE_CHECKS, PRUNED, "batch.json"}
)
"""Written by quorum alone. An agent can neither see nor create these."""

REPLACEABLE = frozenset(
    {"node_modules", ".venv", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".hypothesis"}
)
"""Dependency trees and caches, which tools make and which are no part of an agent's work."""
