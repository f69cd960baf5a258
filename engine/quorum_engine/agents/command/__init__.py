"""Any program as a coding agent."""
