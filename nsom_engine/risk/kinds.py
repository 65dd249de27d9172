"""Which of a panel's columns are returns, and which are NAVs or prices."""

import numpy as np

from nsom_engine.preparing.survey import Survey
from nsom_engine.settings import Quantity
from nsom_engine.support.arrays import Mask


def returns_and_navs(survey: Survey) -> tuple[Mask, Mask]:
    usable = survey.is_panel & ~np.isnan(survey.values).all(axis=0)
    quantities = np.array(survey.quantities, dtype=object)
    return usable & (quantities == Quantity.RETURN), usable & (quantities == Quantity.LEVEL)
