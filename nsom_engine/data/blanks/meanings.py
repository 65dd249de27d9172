"""Finds the columns in which a blank says something: same as above, none, or nothing to note.

Each is far emptier than its sheet. That alone may be a badly kept column, so each rule asks more.
"""

import re
from collections.abc import Iterator
from math import log

import numpy as np
import pandas as pd

from nsom_engine.data.blanks.rules import Rule, View, is_beyond_chance, wanders
from nsom_engine.data.status import Status
from nsom_engine.settings import NUMERIC_ROLES, Role
from nsom_engine.support.arrays import Floats, Integers

_LEAST_SHARE, _SHARE_OF_BLOCKS, _SHARE_OF_NOTES, _SHARE_OF_EVENTS = 0.3, 0.45, 0.8, 0.9
_LEAST_USUAL_SHARE = 0.02
_FEWEST = 3
_OUTLINE_COLUMNS = 3
_MOST_PEERS = 100
_UNLIKELY = 0.01

_OCCASIONAL = re.compile(
    r"(?<![a-z])(div|dividend[eo]?|distribution|payout|coupon|split|bonus|discount|rebate|refund"
    r"|fee|penalty|penalties|surcharge|tip|overtime|commission|deposit|withdrawal|subscription"
    r"|redemption|contribution|capital call|adjustment|debit|credit)(e?s)?"
    r"([ _.-]*(paid|amount|amt|per[ _](share|unit)|\(.*\)))*$"
)
"""Names of amounts that most rows do not have."""
_NOTES = re.compile(r"(?<![a-z])(note|comment|remark|memo|event|flag|footnote)s?$")


def emptier_columns(view: View) -> dict[int, float]:
    """Those with more blanks than chance gives the sheet's fuller columns, and their share."""
    present, counts = view.present, view.counts
    lengths = np.full(len(counts), len(present))
    if view.has_time:
        lengths -= present.argmax(axis=0) + present[::-1].argmax(axis=0)
    shares = 1 - counts / lengths
    is_data = np.array([role in (*NUMERIC_ROLES, Role.CATEGORY) for role in view.roles], bool)
    peers = shares[(counts > 0) & (is_data | (is_data.sum() < 2))]
    if not peers.size:
        return {}
    usual = max(float(np.quantile(peers, 0.25, method="lower")), _LEAST_USUAL_SHARE)
    found = {}
    for j in np.flatnonzero((shares >= max(_LEAST_SHARE, usual)) & (counts > 0)).tolist():
        # Chernoff's bound, halved as the usual share is an estimate too.
        share = float(shares[j])
        divergence = share * log(share / usual) + (1 - share) * log((1 - share) / (1 - usual))
        if is_beyond_chance(-lengths[j] * divergence / 2, len(peers)):
            found[j] = share
    return found


def same_as_above(view: View) -> Iterator[Rule]:
    """A key on the left that is written once for its block. `view` is in the file's order."""
    for j in emptier_columns(view):
        if j < _OUTLINE_COLUMNS and view.roles[j] in (Role.CATEGORY, Role.LABEL, Role.NUMBER):
            share = 1 - view.counts[j] / len(view.rows)
            if share >= _SHARE_OF_BLOCKS and view.present[0, j] and _heads_blocks(view, j, share):
                text = f"{view.name(j)} is written once for each block of rows."
                yield Rule(j, Status.BLANK_SAME_AS_ABOVE, text)


def _heads_blocks(view: View, column: int, share: float) -> bool:
    starts = np.flatnonzero(view.present[:, column])
    if len(starts) < 2 or _NOTES.search(view.name(column).casefold()):
        return False
    if view.roles[column] == Role.NUMBER:
        steps = np.diff(view.numbers(column)[starts])
        return not view.has_time and len(starts) >= _FEWEST and bool((steps == 1).all())
    keys, distinct = pd.factorize(view.frame.iloc[view.rows[starts], column])
    if (keys < 0).any() or len(distinct) < 2:
        return False
    lengths = np.diff(starts, append=len(view.rows))
    if len(set(lengths[:-1])) == 1 and len(starts) > _FEWEST:
        return True
    # Blocks of unequal length show in keys that do not follow themselves, as drawn ones would.
    if (keys[1:] == keys[:-1]).any():
        return False
    if len(distinct) == len(keys):
        return bool(np.mean(lengths > 1) > 0.5)
    alike = np.sum((np.bincount(keys) / len(keys)) ** 2)
    return bool((1 - share) * (1 - alike) ** (len(keys) - 1) < 2 * _UNLIKELY)


def means_none(view: View) -> Iterator[Rule]:
    """Ticks, and amounts that are paid now and then. Such a column never holds a zero."""
    for j, share in emptier_columns(view).items():
        figures = _figures(view, j)
        if view.roles[j] != Role.NUMBER or not ((figures > 0).all() or (figures < 0).all()):
            continue
        if figures.size and ((figures == 1).all() or _is_payment(view, j, np.abs(figures), share)):
            yield Rule(j, Status.BLANK_MEANS_NONE, f"A blank in {view.name(j)} means none.")


def _is_payment(view: View, column: int, figures: Floats, share: float) -> bool:
    is_named = _OCCASIONAL.search(_spaced(view.name(column))) is not None
    if not view.has_time:
        return is_named
    repeats = len(figures) > _FEWEST and np.mean(np.diff(figures) == 0) > 0.3
    is_sporadic = len(figures) > _FEWEST and share >= _SHARE_OF_NOTES and not wanders(figures)
    if not (is_named or ((repeats or is_sporadic) and (figures % 1 != 0).any())):
        return False
    prices = [each for j in _peers(view, column) if wanders(each := _figures(view.sample, j))]
    is_small = bool(prices) and np.median(figures) < 0.1 * np.median([*map(np.median, prices)])
    # A share class may be named after its dividends.
    return bool(is_small or (is_named and not wanders(figures)))


def rare(view: View) -> Iterator[Rule]:
    """Nearly empty columns, unless they look like a few measurements of what every row has."""
    for j, share in emptier_columns(view).items():
        if view.roles[j] == Role.CATEGORY:
            is_rare = share >= _SHARE_OF_NOTES or bool(_NOTES.search(_spaced(view.name(j))))
        else:
            is_rare = view.roles[j] == Role.NUMBER and share >= _SHARE_OF_EVENTS
            is_rare = is_rare and not _is_measured(view, j)
        if is_rare:
            yield Rule(j, Status.BLANK_RARE, f"{view.name(j)} records rare events or notes.")


def _is_measured(view: View, column: int) -> bool:
    figures = _figures(view, column)
    if len(figures) < _FEWEST or (figures == 0).any():
        return True
    if view.has_time and (wanders(figures) or figures.min() < 0 < figures.max()):
        return True
    own = view.take(view.rows[~np.isnan(view.numbers(column))]).sample
    peers = _peers(view, column)
    table = pd.DataFrame(view.values[np.ix_(own.rows, peers)])
    with np.errstate(all="ignore"):
        correlations = table.corrwith(pd.Series(own.numbers(column))).to_numpy()
        strengths = np.arctanh(np.abs(correlations).clip(max=0.9999)) ** 2
    # Fisher's z, with a bound on the normal tail.
    limit = 2 * log(max(len(peers), 1) / _UNLIKELY)
    return bool((strengths * (table.count().to_numpy() - 3) > limit).any())


def _peers(view: View, column: int) -> Integers:
    near = np.arange(max(column - _MOST_PEERS // 2, 0), len(view.roles))[:_MOST_PEERS]
    return near[[j != column and view.roles[j] in NUMERIC_ROLES for j in near]]


def _figures(view: View, column: int) -> Floats:
    numbers = view.numbers(column)
    return numbers[~np.isnan(numbers)]


def _spaced(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold().strip()
