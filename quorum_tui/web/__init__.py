"""Reports as files, and the dashboard."""
