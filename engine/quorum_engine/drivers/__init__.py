"""Who plays the user, and who judges."""
