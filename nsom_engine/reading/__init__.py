"""From a file's bytes to a `Sheet`: its table, where each cell came from, and how it was read."""

from typing import TYPE_CHECKING

from nsom_engine.reading.options import Ambiguous, Layout, ReadOptions
from nsom_engine.support.lazy import loaded_on_use

__all__ = [
    "Ambiguous",
    "Layout",
    "ReadOptions",
    "Sheet",
    "Source",
    "read",
    "read_block",
    "read_source",
]

if TYPE_CHECKING:
    from nsom_engine.reading.reader import read, read_block, read_source
    from nsom_engine.reading.sheet import Sheet
    from nsom_engine.reading.source import Source

# Loaded on first use, so that `--help` does not wait for pandas.
_HOMES = {
    "Sheet": "sheet",
    "Source": "source",
    "read": "reader",
    "read_block": "reader",
    "read_source": "reader",
}
__getattr__ = loaded_on_use(__name__, _HOMES)
