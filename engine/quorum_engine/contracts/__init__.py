"""The shape of every file and message."""
