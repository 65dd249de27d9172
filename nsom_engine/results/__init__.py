"""What a run gives back, and what the user changes in it."""
