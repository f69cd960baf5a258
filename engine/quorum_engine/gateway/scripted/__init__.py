"""A stand-in for a model provider, on all four wire APIs."""
