"""The theme, small widgets, plain text and faults, for the whole window."""
