"""Reads and writes results."""
