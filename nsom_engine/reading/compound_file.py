"""Takes a stream out of the container that an xls file is ([MS-CFB])."""

import struct

import numpy as np

_HEADER = struct.Struct("<30xH12xII4xIIxxxxII")
_ENTRY = struct.Struct("<64sH50xII4x")
_LISTED_IN_HEADER = slice(76, 512)
_SMALL_SECTOR = 64


def stream_of(data: bytes, name: str) -> bytes:
    """Empty if there is none of that name."""
    shift, table_count, directory, cutoff, small_table, more, more_count = _HEADER.unpack_from(data)
    size = 1 << shift
    sectors = memoryview(data)[size:]
    # The table that chains the sectors lies in sectors too, and so does the rest of their list.
    listed = _numbers(data[_LISTED_IN_HEADER])
    for _ in range(min(more_count, len(data) // size)):
        *further, more = _numbers(_joined(sectors, size, [more]))
        listed += further
    table = _numbers(_joined(sectors, size, listed[:table_count]))

    def read(first: int) -> bytes:
        return _joined(sectors, size, _chain(table, first))

    entries = list(_ENTRY.iter_unpack(read(directory)))
    for title, length, first, total in entries:
        if title[: length - 2].decode("utf-16-le", "replace").lower() == name.lower():
            if total >= cutoff:
                return read(first)[:total]
            chain = _chain(_numbers(read(small_table)), first)
            return _joined(memoryview(read(entries[0][2])), _SMALL_SECTOR, chain)[:total]
    return b""


def _numbers(data: bytes) -> list[int]:
    numbers: list[int] = np.frombuffer(data, "<u4").tolist()
    return numbers


def _chain(table: list[int], at: int) -> list[int]:
    chain: list[int] = []
    while at < len(table) and len(chain) < len(table):
        chain.append(at)
        at = table[at]
    return chain


def _joined(sectors: memoryview, size: int, numbers: list[int]) -> bytes:
    return b"".join(sectors[number * size : (number + 1) * size] for number in numbers)
