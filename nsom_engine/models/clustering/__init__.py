"""Clusterings of rows with gaps.

Their constants were chosen with half of the masks of docs/clusters.md in view.
"""
