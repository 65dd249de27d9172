"""Saves the engine's report from the window, and lays it out as a PDF."""
