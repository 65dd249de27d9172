"""Statistical models on plain arrays. They know nothing of sheets or settings."""
