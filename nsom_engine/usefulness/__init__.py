"""Does filling help a model, and how does a method fare as more cells go missing?"""

from nsom_engine.usefulness.comparison import Comparison, compare
from nsom_engine.usefulness.shares import ShareCurves, by_share_hidden

__all__ = ["Comparison", "ShareCurves", "by_share_hidden", "compare"]
