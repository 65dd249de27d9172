"""Self-organizing maps on samples with gaps. Arrays only."""

from typing import TYPE_CHECKING

from nsom_engine.support.lazy import loaded_on_use

__all__ = ["Map", "train"]

if TYPE_CHECKING:
    from nsom_engine.som.training import Map, train

__getattr__ = loaded_on_use(__name__, dict.fromkeys(__all__, "training"))
