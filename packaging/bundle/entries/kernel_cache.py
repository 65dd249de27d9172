"""Lets `nsom` and `nsom-fill` use the same compiled kernels."""

import hashlib
from pathlib import Path

from numba.core.caching import UserProvidedCacheLocator


class SharedByBothPrograms(UserProvidedCacheLocator):  # type: ignore[misc]
    """In a bundle numba stamps a kernel with the program, so each would discard the other's."""

    def get_source_stamp(self) -> bytes:
        return hashlib.sha256(Path(self._py_file).read_bytes()).digest()
