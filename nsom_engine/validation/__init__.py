"""Hides known cells to choose settings and to measure errors. Nothing hidden reaches a fit."""
