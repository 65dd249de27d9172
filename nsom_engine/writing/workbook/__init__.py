"""Copies of workbooks, and new ones."""
