"""Clusters of rows with gaps. Arrays only: standardised rows × columns, with NaN for a gap."""
