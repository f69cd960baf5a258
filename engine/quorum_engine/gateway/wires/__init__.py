"""One module per wire API: which requests may pass, and how to meter a response."""
