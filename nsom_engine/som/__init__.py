"""Self-organizing maps on samples with gaps. Arrays only."""

from nsom_engine.som.training import Map, train

__all__ = ["Map", "train"]
