"""One adapter per coding-agent CLI."""
