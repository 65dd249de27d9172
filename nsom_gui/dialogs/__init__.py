"""Questions, messages and the reading options. None of them blocks the event loop."""
