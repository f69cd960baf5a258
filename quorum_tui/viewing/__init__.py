"""What the cockpit shows, apart from the widgets that show it."""
