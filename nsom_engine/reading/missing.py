"""Numbers such as -99.99 that stand for a gap."""

import numpy as np

from nsom_engine.reading.grid import plain
from nsom_engine.support.arrays import Floats, Mask

# Each with the share of it that a column's real values must stay within. A round code is a
# likelier real value than -99.99, and a positive one is likelier still.
_CODES = {
    **dict.fromkeys((-99.99, -999.99, -9999.99, -99.999, -999.999, -99999.99), 0.95),
    **dict.fromkeys((-99.9, -999.9, -9999.9, -9999.0, -99999.0, -999999.0, -9999999.0), 0.7),
    **dict.fromkeys((-99.0, -999.0), 0.6),
    **dict.fromkeys((999.0, 999.9, 999.99, 9999.0, 9999.9, 9999.99, 99999.0, 999999.0), 0.12),
}


def guess_codes(values: Floats, is_number: Mask, not_missing: tuple[str, ...]) -> tuple[str, ...]:
    """The codes that lie far beyond the other values, in most columns where they occur."""
    ends = np.array([end.reduce(values, axis=0, initial=np.nan) for end in (np.fmin, np.fmax)])
    votes: dict[float, int] = {}
    for column in np.flatnonzero(is_number & np.isin(ends, list(_CODES)).any(axis=0)):
        cells = values[np.isfinite(values[:, column]), column]
        is_code = np.isin(cells, list(_CODES))
        real = cells[~is_code]
        for code in np.unique(cells[is_code]).tolist():
            is_apart = bool((real / code < _CODES[code]).all())
            if code > 0:
                is_apart &= int(np.count_nonzero(cells == code)) > 1 and len(np.unique(real)) > 3
            elif _CODES[code] < 0.9 and real.size and real.min() < 0:
                is_apart &= bool(np.quantile(np.abs(real), 0.9) < -code * _CODES[code])
            votes[code] = votes.get(code, 0) + (1 if is_apart else -1)
    spared = [number_of(code) for code in not_missing]
    return tuple(plain(code) for code in sorted(votes) if votes[code] > 0 and code not in spared)


def number_of(code: str) -> float | None:
    try:
        return float(code.replace(",", ".").replace("−", "-").removesuffix("%"))
    except ValueError:
        return None
