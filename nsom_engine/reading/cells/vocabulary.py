"""Words that say what a row or a column is for, and labels as their writer meant them."""

import re
import unicodedata
from collections.abc import Mapping

from nsom_engine.support.wording import quoted, some

DATE_NAME = re.compile(
    r"(?i)(?:^|[\W_])(?:dates?|datum|fecha|month|months|period|periode?|période|periodo|monat|mois"
    r"|day|week|quarter|year|jahr|time|timestamp|datetime|as ?of|asofdate|yyyymm(?:dd)?|caldt"
    r"|stichtag)(?:$|[\W_])|^data$|(?-i:[a-z]Date$)"
)
YEAR_NAME = re.compile(r"(?i)(?:fiscal |calendar )?(?:year|yr|yyyy|jahr|année|annee|año|anno|ano)")
MONTH_NAME = re.compile(r"(?i)month|mon|mo|mm|monat|mois|mes|mese")
QUARTER_NAME = re.compile(r"(?i)quarter|qtr|quartal|trimestre")
DAY_NAME = re.compile(r"(?i)day|dd|tag|jour|día|dia|giorno")
HOUR_NAME = re.compile(r"(?i)hour|hr|stunde|heure")
WEEK_NAME = re.compile(
    r"(?i)(?:iso[ _]?)?week(?:[ _]?(?:no\.?|number))?|wk|kw|woche|semaine|semana"
)
TIME_NAME = re.compile(
    r"(?i)(?:time|zeit|uhrzeit|heure|hora|ora|tijd|hhmm)(?: ?\(?(?:utc|gmt)\)?)?"
)
SERIES_NAME = re.compile(r"(?i)name|fund|fonds|series|ticker|symbol|security|asset|portfolio")
ID_NAME = re.compile(r"(?i)(?:id|code|key|permno|no\.?|number|isin|cusip|sedol)$")

SURE_SUMMARY = re.compile(r"(?i)(?:sub[- ]?|grand )totals?\b.*|.*\bsub-?total")
SUMMARY = re.compile(
    SURE_SUMMARY.pattern + r"|(?:.+ )?totals?|totals? ?(?:\(.*|all.*|\d+.*)?|sum|summe|gesamt"
    r"|totale|average|avg\.?|mean|median|mittelwert|moyenne|minimum|maximum|count|variance"
    r"|st(?:d|andard)?\.? ?dev(?:iation)?\.?|std\.?|volatility|sharpe(?: ratio)?|ytd"
)
SUMMARY_IN_COMPANY = re.compile(r"(?i)min\.?|max\.?|n|sd|all")
"""Also names, so they label a summary only beside another summary."""

FOOTNOTE = re.compile(
    r"(?i)[*†‡#©`]|\(?\d\)|(?:sources?|notes?|copyright|disclaimer|quelle|end of|generated"
    r"|exported|data as)\b|(?:\S+\s+){5}"
)
UNIT = re.compile(
    r"(?i)[\W_]*|[(\[].*[)\]]|(?:in )?(?:%|pct|percent|per cent|bps?|units?|decimal|usd|eur|gbp"
    r"|chf|jpy|[$€£¥]|kg|g|mm|cm|m|km|s|°c|years?|days?)(?: ?(?:m|mn|bn|k|p\.a\.|000s?))?"
)


def tidy(text: str) -> str:
    """Text as its writer meant it, whichever program saved it."""
    if not text.isascii():
        text = unicodedata.normalize("NFC", text.replace("\xa0", " ").replace("\ufeff", ""))
    if text.startswith('="') and text.endswith('"') and text.count('"') == 2:
        return text[2:-1]  # How exports keep the zeros of an id from Excel.
    # The apostrophe only keeps a spreadsheet from taking the text for a formula.
    return text[1:] if text.startswith(("'=", "'+", "'-", "'@")) else text


def tidy_name(text: str) -> str:
    return " ".join(tidy(text).split())


_LEAST_DOMINANCE = 4
_LONGEST_CODE = 3
"""In a code, such as a rating of Aaa or AAA, the case may be the point."""


def slips_in(counts: Mapping[str, int]) -> dict[str, str]:
    """The usual spelling of each rare one that differs only in case, width or a full stop."""
    usual: dict[str, str] = {}
    slips = {}
    for text in sorted(counts, key=lambda text: -counts[text]):
        key = " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")
        first = usual.setdefault(key, text)
        if len(key) > _LONGEST_CODE and counts[first] >= _LEAST_DOMINANCE * counts[text]:
            slips[text] = first
    return slips


def slips_note(slips: Mapping[str, str]) -> str:
    return f"Read {some(slips, lambda slip: f'{quoted(slip)} as {quoted(slips[slip])}')}."
