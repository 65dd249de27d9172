"""Which of a panel's columns are returns, and which are NAVs or prices."""

import numpy as np

from nsom_engine.arrays import Floats, Mask
from nsom_engine.preparing.scaling import column_quantiles
from nsom_engine.preparing.survey import Survey
from nsom_engine.settings import Quantity

_LARGE_SHARE = 0.9
_SMALLEST_NAV = 0.9
_MOST_ROWS_SAMPLED = 1000


def returns_and_navs(survey: Survey) -> tuple[Mask, Mask]:
    usable = survey.is_panel & ~np.isnan(survey.values).all(axis=0)
    quantities = np.array(survey.quantities, dtype=object)
    returns, navs = (usable & (quantities == kind) for kind in (Quantity.RETURN, Quantity.LEVEL))
    if returns.sum() >= navs.sum() > 0:
        # Among returns in percent, a money fund's 0.4 a month is as smooth as a price.
        largest = min(_large_return(survey.values, returns), _SMALLEST_NAV)
        money = np.flatnonzero(navs)[column_quantiles(survey.values[:, navs], 0.5) < largest]
        returns[money], navs[money] = True, False
    return returns, navs


def _large_return(values: Floats, returns: Mask) -> float:
    sample = values[:: 1 + len(values) // _MOST_ROWS_SAMPLED, returns]
    sizes = column_quantiles(np.abs(sample), _LARGE_SHARE)
    return float(column_quantiles(sizes[:, None], 0.5)[0])
