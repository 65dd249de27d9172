"""Where NSOM keeps its own files."""

from platformdirs import PlatformDirs

FOLDERS = PlatformDirs("NSOM", appauthor=False)
