"""The grid of cells, with its marks and legend."""
