"""From text to a grid of classified cells."""
