"""Gaussian models of rows with gaps, and their conditional means. Arrays only."""
