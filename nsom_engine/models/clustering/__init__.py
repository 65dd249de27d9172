"""Clusterings of rows with gaps."""
