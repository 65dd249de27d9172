"""Names for the kinds of array that the engine passes around."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Halves = NDArray[np.float16]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Codes = NDArray[np.uint8]
