"""Tells ids, postcodes, telephone and account numbers from measures, by name and by value."""

import re

import numpy as np
import pandas as pd

from nsom_engine.support.arrays import Floats

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|#")
_OWNERS = (
    "account|acct|acc|card|case|child|claim|client|contract|cust|customer|emp|employee|firm|hh|"
    "household|invoice|item|licence|license|loan|member|order|part|passport|pat|patient|person|"
    "policy|prod|product|receipt|record|ref|reference|registration|resp|routing|school|serial|"
    "staff|store|student|subj|subject|ticket|town|tracking|transaction|user|vendor"
)
_NUMBER = "(no|nr|num|number|#)"
_ID = re.compile(rf"(.* )?(id|uid|uuid|guid|identifier|id ?{_NUMBER}|({_OWNERS})id)|(.* )?id .*")
_NUMBERED = re.compile(rf"(.* )?({_OWNERS}) ?{_NUMBER}")
_POSTCODE = re.compile(r"(.* )?(zip|plz|(zip|post|postal|pin) ?code|postal|code postal)")
_LONG_NUMBER = re.compile(
    r"(.* )?((tele|cell)?phone|tel|telefon|mobile|cell|fax|msisdn|contact|account|acct|card|"
    rf"iban|ssn|isbn|ean|upc|gtin|barcode|imei|vat|e ?mail)( ?{_NUMBER})?"
)
_KEY = re.compile(r"(.* )?(code|key|sku)")
_MEASURE = re.compile(
    r"\b(amount|assets|aum|balance|bytes|cap|cost|count|debt|gdp|income|number of|no of|"
    r"num of|per|pop|population|price|revenue|sales|shares|size|time|timestamp|total|turnover|"
    r"value|vol|volume)\b"
)
_TEXT_SHAPE = re.compile(
    r"(?!\d{4}[-.]\d\d[-.]\d\d\b|\d\d[-.]\d\d[-.]\d{4}\b)"  # not a date
    r"\+?\(?\d{2,4}\)?([ .-]?\d{2,4}){3,5}|\d{5,}(-\d{4})?|[^@\s]+@[^@\s]+\.\w+"
    r"|[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}|[A-Z]\d[A-Z] \d[A-Z]\d|[A-Z]{2}\d\d[A-Z\d ]{11,}"
)

_MOST_ROWS = 5000
_MOST_CODES = 25
"""A column named as a code with no more values than this is a classification, and is filled."""
_FEWEST_WITHOUT_NAME = 40
_SHORTEST_NAMED, _SHORTEST_UNNAMED = 7, 10
_LEAST_SERIAL = 100_000


def are_identifying_numbers(name: object, numbers: Floats, is_dated: bool) -> bool:
    """`numbers` has no blanks."""
    start = numbers[:_MOST_ROWS]
    if not start.size or not np.isfinite(start).all() or (start % 1).any() or start.min() < 0:
        return False
    if (numbers != np.rint(numbers)).any() or numbers.max() <= 1:
        return False
    words, distinct = _words(name), np.unique(start)
    digits = np.floor(np.log10(start.clip(1))) + 1
    if _ID.fullmatch(words):
        return not (_MEASURE.match(words) and len(distinct) < len(start))
    if _POSTCODE.fullmatch(words):
        return bool(np.median(digits) >= 4)
    if _KEY.fullmatch(words):
        return len(distinct) == len(start) or len(distinct) > _MOST_CODES
    if _MEASURE.search(words):
        return False
    if _NUMBERED.fullmatch(words) and not is_dated:
        # It may also be how many there are, or which of a few.
        is_listed = len(distinct) > _MOST_CODES and (np.diff(start) >= 0).all()
        if is_listed or len(distinct) == len(start) or (digits.min() >= 4 and np.ptp(digits) < 2):
            return True
    # A measure spills over into other lengths, and a large one is often rounded.
    length = np.median(digits)
    is_even = np.mean(digits == length) >= 0.9 and np.mean(distinct % 10 == 0) < 0.5
    if _LONG_NUMBER.fullmatch(words) and is_even and length >= _SHORTEST_NAMED:
        return not is_dated or not _is_smooth(start)
    if is_dated or len(distinct) < _FEWEST_WITHOUT_NAME:
        return False
    if len(distinct) == len(start) and np.ptp(start) < 1.2 * len(start):
        return bool(start.min() >= _LEAST_SERIAL)
    is_long = length >= _SHORTEST_UNNAMED and not np.ptp(digits)
    return bool(is_long and is_even and not _is_smooth(start))


def are_identifying_texts(name: object, present: pd.Series) -> bool:
    """For text that repeats, which would otherwise be a category."""
    words, distinct = _words(name), present.iloc[:_MOST_ROWS].astype(str).unique()
    if not len(distinct):
        return False
    if _ID.fullmatch(words) or _NUMBERED.fullmatch(words) or _POSTCODE.fullmatch(words):
        return len(distinct) > 2 or all(re.search(r"\d", text) for text in distinct)
    shaped = np.mean([bool(_TEXT_SHAPE.fullmatch(text[:80])) for text in distinct[:200]])
    return bool(shaped >= 0.9 and (len(distinct) > _MOST_CODES or _LONG_NUMBER.fullmatch(words)))


def _words(name: object) -> str:
    """`CustomerID2` and `customer_id` both give `customer id`."""
    return " ".join(_WORD.findall(re.sub(r"iD$", " id", str(name)[:200]))).lower()


def _is_smooth(numbers: Floats) -> bool:
    """Whether each is near the one before, as in a series or a sorted list."""
    return bool(np.abs(np.diff(numbers)).sum() < 0.6 * numbers.std() * (len(numbers) - 1))
