"""One run, from an empty folder to its verdict."""
