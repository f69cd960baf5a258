"""Statistics, gates and diagnosis, as pure functions."""
