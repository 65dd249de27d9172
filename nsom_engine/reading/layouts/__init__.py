"""Where the table is in a grid, and which of its cells form each series."""
