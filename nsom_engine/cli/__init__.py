"""`nsom-fill`: the window's job, without the window."""
