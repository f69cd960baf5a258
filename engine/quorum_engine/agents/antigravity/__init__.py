"""Google's Antigravity CLI, `agy`."""
