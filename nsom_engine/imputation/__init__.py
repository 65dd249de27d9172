"""The pipeline from a `Dataset` to its `Completion`."""
