"""The largest input that is read. Anything larger is refused before it can exhaust memory."""

from nsom_engine.support.errors import ReadError
from nsom_engine.support.memory import require_memory

FILE_BYTES = 1_000_000_000
UNPACKED_BYTES = 2_000_000_000
CELLS = 50_000_000

BYTES_PER_CELL = 36
"""The memory that reading takes at its peak, beyond the file's own bytes."""

_ADVICE = "Split it, or keep only the rows and columns that you need."
ADVICE_ON_MEMORY = f"Close other programs. If that is not enough: {_ADVICE.lower()}"


def require_file_size(name: str, size: int) -> None:
    if size > FILE_BYTES:
        raise ReadError(
            f"{name} is {size / 1e6:,.0f} MB, over the limit of {FILE_BYTES / 1e6:,.0f} MB. "
            + _ADVICE
        )
    require_memory(size, f"Opening {name}", ADVICE_ON_MEMORY)


def require_unpacked_size(name: str, size: int) -> None:
    if size > UNPACKED_BYTES:
        raise ReadError(
            f"{name} unpacks to more than the limit of {UNPACKED_BYTES / 1e6:,.0f} MB. {_ADVICE}"
        )


def require_count(name: str, cells: int) -> None:
    if cells > CELLS:
        raise ReadError(f"{name} is over the limit of {CELLS:,} cells. {_ADVICE}")


def require_cells(name: str, rows: int, columns: int) -> None:
    if rows * columns > CELLS:
        raise ReadError(
            f"{name} spans {rows:,} rows × {columns:,} columns, over the limit of {CELLS:,} "
            f"cells. {_ADVICE}"
        )
    require_memory(BYTES_PER_CELL * rows * columns, f"Opening {name}", ADVICE_ON_MEMORY)
