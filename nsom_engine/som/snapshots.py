"""Records a map as it trains, small enough to keep and to show at once."""

from collections.abc import Callable

import numpy as np

from nsom_engine.som.batch import Samples
from nsom_engine.som.training import Map, Recipe, fit
from nsom_engine.support.arrays import Halves, Singles
from nsom_engine.support.threads import Context

_MOST_COMPONENTS, _MOST_FRAMES = 60, 21
_LARGEST_HALF = 60_000

Viewer = Callable[[Halves], None]


def fit_on_film(
    samples: Samples, recipe: Recipe, context: Context, viewer: Viewer | None = None
) -> tuple[Map, Halves]:
    """The film is frames × units × evenly spaced components. `viewer` sees each as it is made."""
    frames: list[Halves] = []
    step = -(-samples.width // _MOST_COMPONENTS)

    def frame_of(codebook: Singles) -> Halves:
        return codebook[:, ::step].clip(-_LARGEST_HALF, _LARGEST_HALF).astype(np.float16)

    def watch(codebook: Singles) -> None:
        frames.append(frame_of(codebook))
        if viewer:
            viewer(frames[-1])

    trained = fit(samples, recipe, context, watch)
    frames = frames or [frame_of(trained.codebook.astype(np.float32))]
    kept = np.unique(np.linspace(0, len(frames) - 1, _MOST_FRAMES).round().astype(int))
    return trained, np.array(frames)[kept]
