"""The members of the blend. Their order is that of its sums, so add new ones at the end."""

from nsom_engine.methods.auto import adjacent, baselines, maps, regressions, relative, table
from nsom_engine.methods.auto.base import Member

MEMBERS: list[Member] = [
    *regressions.MEMBERS,
    *table.MEMBERS,
    *maps.MEMBERS,
    baselines.MEAN,
    baselines.LINE,
    *adjacent.MEMBERS,
    relative.OWN_ROW,
    baselines.MEDIAN,
    baselines.LAST,
]
