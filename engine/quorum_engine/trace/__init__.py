"""What an agent did and what it cost."""
