"""Fills a text table that is larger than the memory, a piece at a time."""

from nsom_engine.streaming.pieces import LongFile, is_long_text, needs_streaming
from nsom_engine.streaming.run import Streamed, stream

__all__ = ["LongFile", "Streamed", "is_long_text", "needs_streaming", "stream"]
