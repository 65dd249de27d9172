"""The main window, its commands, and the lines around the sheet."""
