"""A copy's formulas: those that a fill replaces, those that move, and their recalculation."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache
from html import unescape

from nsom_engine.reading.cells.addresses import (
    SHEET_COLUMNS,
    SHEET_ROWS,
    position_of,
)
from nsom_engine.reading.containers import tag_prefix
from nsom_engine.reading.formulas.syntax import TOKEN, coordinates, moved_corner, shifted
from nsom_engine.reading.formulas.xml import has_formulas
from nsom_engine.support.arrays import Integers
from nsom_engine.support.progress import Progress
from nsom_engine.support.wording import some
from nsom_engine.writing.cell_mapping import Placement
from nsom_engine.writing.workbook.package_editor import PackageEditor, is_true
from nsom_engine.writing.workbook.sheet_xml import SheetXml, attribute


class Formulas:
    """A shared formula is spelled out in one cell, from which its other cells derive theirs."""

    def __init__(self, sheet: SheetXml, progress: Progress) -> None:
        self._sheet = sheet
        self._shared: dict[bytes, tuple[int, int, str]] = {}
        self._lost: set[bytes] = set()
        self.blocks: list[tuple[tuple[int, int], tuple[int, int]]] = []
        """The ranges of array formulas and data tables, of which no single cell can be changed."""
        for row, span in sheet.spans.items():
            progress.check()
            if sheet.xml.find(b" ref=", *span) < 0:
                continue
            for column, cell in sheet.cells(row).items():
                if (found := sheet.formula.search(cell)) and (area := attribute(found[0], b"ref")):
                    if attribute(found[0], b"t") == b"shared":
                        index = attribute(found[0], b"si") or b""
                        self._shared[index] = row, column, (found[1] or b"").decode()
                    elif b":" in area:
                        first, last = map(position_of, area.decode().split(":"))
                        self.blocks.append((first, last))

    def text(self, cell: bytes, row: int, column: int) -> str | None:
        """The cell's formula as a user would see it."""
        spelled = self._spelled(cell, row, column)
        return None if spelled is None else "=" + unescape(spelled)

    def rows_to_spell_out(self, by_row: dict[int, Integers], columns: Integers) -> list[int]:
        """The rows that may derive formulas from a cell that is filled."""
        self._lost = {
            index
            for index, (row, column, _) in self._shared.items()
            if row in by_row and column in columns[by_row[row]]
        }
        spans = self._sheet.spans.items() if self._lost else ()
        return [row for row, span in spans if self._sheet.xml.find(b" si=", *span) >= 0]

    def spelled_out(self, cell: bytes, row: int, column: int) -> bytes:
        """The cell with a formula of its own, if the one that it shared is gone."""
        found, p = self._sheet.formula.search(cell), self._sheet.prefix
        if not found or attribute(found[0], b"si") not in self._lost:
            return cell
        own = b"<%sf>%s</%sf>" % (p, (self._spelled(cell, row, column) or "").encode(), p)
        return cell[: found.start()] + own + cell[found.end() :]

    def _spelled(self, cell: bytes, row: int, column: int) -> str | None:
        if not (found := self._sheet.formula.search(cell)):
            return None
        if found[1] or (index := attribute(found[0], b"si")) not in self._shared:
            return (found[1] or b"").decode()
        top, left, formula = self._shared[index]
        return shifted(formula, row - top, column - left)


# Their results depend on where they stand, or on addresses that cannot be seen.
_POSITIONAL = {"INDIRECT", "OFFSET", "ROW", "COLUMN", "CELL", "ADDRESS"}
_COUNTING = {"INDEX", "VLOOKUP", "HLOOKUP"}


class FormulaMover:
    """Rewrites a sheet's formulas for its copy, so that they use the copy's cells."""

    def __init__(
        self, placement: Placement, editor: PackageEditor, name: str, progress: Progress
    ) -> None:
        befores = [
            [new.before for new in each] for each in (placement.new_lines, placement.new_fields)
        ]
        self._rows, self._columns = befores[:: -1 if placement.is_across else 1]
        self._name, self._adds_series = name.lower(), bool(placement.fills.added)
        self._names = {name.lower() for name, _ in editor.defined_names}
        parts = {name.lower(): part for name, part in editor.package.sheet_parts.items()}
        # A formula on another sheet may lead back to the original table.
        self._is_plain = cache(
            lambda name: name in parts and not has_formulas(editor.content(parts[name], progress))
        )

    def moved(self, formula: str) -> str | None:
        """None if it might then mean something else, or still use the original table."""
        pieces, done, calls = [], 0, _calls(formula)
        if calls & _POSITIONAL:
            return None
        for token in TOKEN.finditer(formula):
            sheet = (token["sheet"] or self._name).lower()
            sheet = sheet[1:-1].replace("''", "'") if sheet.startswith("'") else sheet
            if token["name"] is not None:
                is_call = formula[token.end() : token.end() + 1] == "("
                is_word = is_call or token["name"].upper() in ("TRUE", "FALSE")
                if not is_word or token["name"].lower() in self._names:
                    return None
            elif token["first"] and sheet != self._name:
                if not self._is_plain(sheet):
                    return None
            elif token["first"]:
                corners = list(filter(None, (token["first"], token["last"])))
                # A total must not take in a new series, nor a lookup count the new lines.
                if (self._adds_series or calls & _COUNTING) and self._grows(corners):
                    return None
                moved = (moved_corner(each, self._row, self._column) for each in corners)
                pieces += [formula[done : token.start()], ":".join(moved)]
                done = token.end()
        return "".join([*pieces, formula[done:]])

    def _row(self, row: int) -> int:
        return min(row + bisect_right(self._rows, row), SHEET_ROWS - 1)

    def _column(self, column: int) -> int:
        return min(column + bisect_right(self._columns, column), SHEET_COLUMNS - 1)

    def _grows(self, corners: list[str]) -> bool:
        ends = zip(coordinates(corners[0]), coordinates(corners[-1]), strict=True)
        return any(
            bisect_right(befores, first[0]) != bisect_right(befores, last[0])
            if first and last
            else bool(befores)
            for (first, last), befores in zip(ends, (self._rows, self._columns), strict=True)
        )


# The functions of ECMA-376 part 1, 18.17.7, but for RTD, which asks an add-in for its value.
_FUNCTIONS = """
    ABS ACCRINT ACCRINTM ACOS ACOSH ADDRESS AMORDEGRC AMORLINC AND AREAS ASC ASIN ASINH ATAN
    ATAN2 ATANH AVEDEV AVERAGE AVERAGEA AVERAGEIF AVERAGEIFS BAHTTEXT BESSELI BESSELJ BESSELK
    BESSELY BETADIST BETAINV BIN2DEC BIN2HEX BIN2OCT BINOMDIST CEILING CELL CHAR CHIDIST CHIINV
    CHITEST CHOOSE CLEAN CODE COLUMN COLUMNS COMBIN COMPLEX CONCATENATE CONFIDENCE CONVERT
    CORREL COS COSH COUNT COUNTA COUNTBLANK COUNTIF COUNTIFS COUPDAYBS COUPDAYS COUPDAYSNC
    COUPNCD COUPNUM COUPPCD COVAR CRITBINOM CUBEKPIMEMBER CUBEMEMBER CUBEMEMBERPROPERTY
    CUBERANKEDMEMBER CUBESET CUBESETCOUNT CUBEVALUE CUMIPMT CUMPRINC DATE DATEDIF DATESTRING
    DATEVALUE DAVERAGE DAY DAYS360 DB DBCS DCOUNT DCOUNTA DDB DEC2BIN DEC2HEX DEC2OCT DEGREES
    DELTA DEVSQ DGET DISC DMAX DMIN DOLLAR DOLLARDE DOLLARFR DPRODUCT DSTDEV DSTDEVP DSUM
    DURATION DVAR DVARP ECMA.CEILING EDATE EFFECT EOMONTH ERF ERFC ERROR.TYPE EVEN EXACT EXP
    EXPONDIST FACT FACTDOUBLE FALSE FDIST FIND FINDB FINV FISHER FISHERINV FIXED FLOOR FORECAST
    FREQUENCY FTEST FV FVSCHEDULE GAMMADIST GAMMAINV GAMMALN GCD GEOMEAN GESTEP GETPIVOTDATA
    GROWTH HARMEAN HEX2BIN HEX2DEC HEX2OCT HLOOKUP HOUR HYPERLINK HYPGEOMDIST IF IFERROR IMABS
    IMAGINARY IMARGUMENT IMCONJUGATE IMCOS IMDIV IMEXP IMLN IMLOG10 IMLOG2 IMPOWER IMPRODUCT
    IMREAL IMSIN IMSQRT IMSUB IMSUM INDEX INDIRECT INFO INT INTERCEPT INTRATE IPMT IRR ISBLANK
    ISERR ISERROR ISEVEN ISLOGICAL ISNA ISNONTEXT ISNUMBER ISO.CEILING ISODD ISPMT ISREF ISTEXT
    JIS KURT LARGE LCM LEFT LEFTB LEN LENB LINEST LN LOG LOG10 LOGEST LOGINV LOGNORMDIST LOOKUP
    LOWER MATCH MAX MAXA MDETERM MDURATION MEDIAN MID MIDB MIN MINA MINUTE MINVERSE MIRR MMULT
    MOD MODE MONTH MROUND MULTINOMIAL N NA NEGBINOMDIST NETWORKDAYS NETWORKDAYS.INTL NOMINAL
    NORMDIST NORMINV NORMSDIST NORMSINV NOT NOW NPER NPV NUMBERSTRING OCT2BIN OCT2DEC OCT2HEX
    ODD ODDFPRICE ODDFYIELD ODDLPRICE ODDLYIELD OFFSET OR PEARSON PERCENTILE PERCENTRANK PERMUT
    PHONETIC PI PMT POISSON POWER PPMT PRICE PRICEDISC PRICEMAT PROB PRODUCT PROPER PV QUARTILE
    QUOTIENT RADIANS RAND RANDBETWEEN RANK RATE RECEIVED REPLACE REPLACEB REPT RIGHT RIGHTB
    ROMAN ROUND ROUNDDOWN ROUNDUP ROW ROWS RSQ SEARCH SEARCHB SECOND SERIESSUM SIGN SIN SINH
    SKEW SLN SLOPE SMALL SQRT SQRTPI STANDARDIZE STDEV STDEVA STDEVP STDEVPA STEYX SUBSTITUTE
    SUBTOTAL SUM SUMIF SUMIFS SUMPRODUCT SUMSQ SUMX2MY2 SUMX2PY2 SUMXMY2 SYD T TAN TANH TBILLEQ
    TBILLPRICE TBILLYIELD TDIST TEXT TIME TIMEVALUE TINV TODAY TRANSPOSE TREND TRIM TRIMMEAN
    TRUE TRUNC TTEST TYPE UPPER USDOLLAR VALUE VAR VARA VARP VARPA VDB VLOOKUP WEEKDAY WEEKNUM
    WEIBULL WORKDAY WORKDAY.INTL XIRR XNPV YEAR YEARFRAC YIELD YIELDDISC YIELDMAT ZTEST
"""
_BUILT_IN = frozenset(_FUNCTIONS.split())
# Excel's later functions, a LAMBDA's parameters, and a Google formula that has its value beside it.
_SAFE_PREFIXES = ("_XLFN.", "_XLWS.", "_XLPM.", "__XLUDF.DUMMYFUNCTION")
# Text, quoted sheet names and table columns come first, so as to be passed over.
_CALL = re.compile(r""""[^"]*"|'[^']*'|\[[^\]]*\]|(?<![\w.])([^\W\d][\w.]*)\(""")
_BYTES_PER_PIECE = 1 << 22
_KEYS = "Ctrl+Alt+F9 (Ctrl+Shift+F9 in LibreOffice)"


def arrange_recalculation(editor: PackageEditor, progress: Progress) -> list[str]:
    """Asks for it where that is safe and works. Otherwise, returns a note on what to do."""
    settings = editor.calculation
    is_manual = settings.get("calcMode") == "manual"
    if is_true(settings.get("fullCalcOnLoad", "")) and not is_manual:
        return []  # The source asks for it already.
    has_any, called = False, set()
    for formula in _formulas(editor, progress):
        has_any = True
        called |= _calls(formula)
    if not has_any:
        return []
    names = editor.defined_names
    for _, definition in names:
        called |= _calls(definition)
    known = _BUILT_IN | {name.upper() for name, definition in names if "LAMBDA(" in definition}
    foreign = sorted(n for n in called - known if not n.startswith(_SAFE_PREFIXES))
    if foreign:
        # Without the add-in, a recalculation would put #NAME? in place of their values.
        functions = some(foreign, lambda name: name.removeprefix("_XLL.").removeprefix("_XLUDF."))
        return [
            "The copy's formulas do not take in the fills yet, because some need an add-in or a "
            f"macro ({functions}) and would lose their values without it. Open the copy where "
            f"they work, and press {_KEYS}."
        ]
    if is_manual:
        # The mode is left alone: Excel applies it to every workbook that is open.
        return [
            "The copy's formulas do not take in the fills yet, because the workbook is set to be "
            f"calculated by hand. Open it and press {_KEYS}."
        ]
    editor.recalculate_on_load()
    return []


def _calls(formula: str) -> set[str]:
    return {name.upper() for name in _CALL.findall(formula) if name}


def _formulas(editor: PackageEditor, progress: Progress) -> Iterator[str]:
    for part in editor.sheet_parts:
        xml, stop = editor.content(part, progress), 0
        p = tag_prefix(xml)
        formula = re.compile(rb"<%sf(?:\s[^>]*)?(?<!/)>([^<]*)" % p)
        while (start := stop) < len(xml):
            progress.check()
            stop = xml.find(b"</%srow>" % p, start + _BYTES_PER_PIECE) % (len(xml) + 1)
            yield from (unescape(text.decode()) for text in set(formula.findall(xml, start, stop)))
