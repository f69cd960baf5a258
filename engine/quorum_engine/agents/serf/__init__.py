"""Serf, also named Evener."""
