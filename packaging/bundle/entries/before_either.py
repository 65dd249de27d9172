"""Runs first in both programs."""

import os

os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = "kernel_cache.SharedByBothPrograms"
