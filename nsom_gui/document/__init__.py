"""The open work and its history. It holds no widget."""
