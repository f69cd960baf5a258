"""Spawning, isolation, terminals and reaping."""
