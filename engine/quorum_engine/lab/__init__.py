"""Reads and validates a lab."""
