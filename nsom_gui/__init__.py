"""The NSOM window."""
