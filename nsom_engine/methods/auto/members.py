"""The members of the blend. Their order is that of its sums, so add new ones at the end."""

from nsom_engine.methods.auto import adjacent, baselines, maps, regressions, table
from nsom_engine.methods.auto.base import Member

MEMBERS: list[Member] = [
    *regressions.MEMBERS,
    *table.MEMBERS,
    *maps.MEMBERS,
    baselines.MEAN,
    baselines.LINE,
    *adjacent.MEMBERS,
    baselines.MEDIAN,
    baselines.LAST,
]
