"""The agents that play a scenario's own solutions, with no model."""
