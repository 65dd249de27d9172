"""The Cell panel: what the current cell holds, why, and what the user can do about it."""
