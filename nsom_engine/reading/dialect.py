"""The encoding and the delimiter of a text file."""

import codecs
import re

import charset_normalizer
from clevercsv.consistency import ConsistencyDetector
from clevercsv.dialect import SimpleDialect

from nsom_engine.errors import ReadError
from nsom_engine.reading import limits
from nsom_engine.reading.source import Source

# With more candidates, sheets of numbers are often misjudged.
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_SAMPLE_LINES = 60
_SAMPLE_LINE_LENGTH = 400
_SAMPLE_BYTES = 1 << 16
_SPACED_CELLS = 30
_SPACED_NUMBER = re.compile(r"[-+]?\d*[.,]?\d+(?:[eE][-+]?\d+)?%?|NA|NaN|\.")


def decode(source: Source, encoding: str | None) -> tuple[bytes, str, bytes]:
    """The text in UTF-8, the file's encoding, and its byte-order mark if it has one."""
    data, is_ascii = source.data, source.data.isascii()
    if encoding is None:
        sample = data[:_SAMPLE_BYTES] if is_ascii else data  # The rest would add nothing.
        # Its score for garbled text misjudges sheets of numbers, so it is given nothing to score.
        match = charset_normalizer.from_bytes(
            sample,
            steps=1,
            chunk_size=1,
            threshold=100,
            cp_isolation=_ENCODINGS,
            preemptive_behaviour=False,  # or it obeys words such as "encoding: cp1252" in a cell
        ).best()
        if match is None:
            raise _not_text(source, "a usual encoding")
        encoding = match.encoding
    encoding = codecs.lookup(encoding).name.removesuffix("-sig")
    if encoding in ("utf-16", "utf-32"):
        encoding += "-be" if data.startswith((b"\xfe\xff", b"\0\0\xfe\xff")) else "-le"
    mark = "\ufeff".encode(encoding, "ignore") if encoding.startswith("utf") else b""
    mark = mark if data.startswith(mark) else b""
    text = data[len(mark) :]
    try:
        if not (encoding == "utf-8" and (is_ascii or text.isascii())):
            text = text.decode(encoding).encode()
    except UnicodeError:
        raise _not_text(source, encoding) from None
    if text.count(b"\0", 0, 4096) > min(len(text), 4096) / 5:
        raise _not_text(source, encoding)
    if not text or text.isspace():
        raise ReadError(f"{source.name} is empty.")
    limits.require_unpacked_size(source.name, len(text))
    return text, encoding, mark


def _not_text(source: Source, encoding: str) -> ReadError:
    return ReadError(
        f"{source.name} is not a workbook, nor text in {encoding}. If it is text, choose its "
        "encoding in the reading options, or save it as UTF-8."
    )


def guess_delimiter(text: bytes) -> str:
    if hint := re.match(rb'"?sep=([ -~\t])"?[,;]*[\r\n]', text):
        return hint[1].decode()
    size = _SAMPLE_BYTES
    while size < len(text) and text.count(b"\n", 0, size) < _SAMPLE_LINES and size < 1 << 22:
        size *= 2
    lines = [line for line in text[:size].splitlines() if line.strip()]
    lines = [line for line in lines if not line.startswith(b"#")] or lines
    lines = lines[:: max(1, len(lines) // _SAMPLE_LINES)]
    sample = [line.decode(errors="ignore") for line in lines]
    # Quoted text says nothing about the delimiter, and may have been cut by the sampling.
    sample = [re.sub(r'"[^"]*"', "a", line[: 20 * _SAMPLE_LINE_LENGTH]) for line in sample]
    sample = [line.replace('"', "") for line in sample]
    present = [mark for mark in "\t;|," if 2 * sum(mark in line for line in sample) >= len(sample)]
    if present in ([], [","]) and _is_spaced(sample):
        return " "
    if not present:
        return max(",;\t|", key=lambda mark: sum(mark in line for line in sample))
    if present == [","] and _is_one_column_with_decimal_commas(sample):
        return ";"
    # Commas also occur inside numbers and names, so they lose to a mark that is on every line.
    if len(present) > 1 and all(present[0] in line for line in sample[len(sample) // 2 : -2]):
        present = [mark for mark in present if mark != ","]
    if len(present) == 1:
        return present[0]
    dialects = [SimpleDialect(mark, "", "") for mark in present]
    short = "\n".join(line[:_SAMPLE_LINE_LENGTH] for line in sample)
    scores = ConsistencyDetector(skip=False).compute_consistency_scores(short, dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q).delimiter)


def _is_spaced(lines: list[str]) -> bool:
    spaced = [_ends_in_spaced_number(line) for line in lines]
    # "31 Jan 2020 12" has spaces too, but so would "31 Jan 2020,12" before its comma.
    has_comma_header = "," in lines[0] and lines[0].count(",") == lines[-1].count(",") > 0
    return 2 * sum(spaced) >= len(lines) and not has_comma_header


def _ends_in_spaced_number(line: str) -> bool:
    cells = line.split()[:_SPACED_CELLS]
    return (
        len(cells) > 1
        and bool(_SPACED_NUMBER.fullmatch(cells[-1]))
        and all("," not in cell or _SPACED_NUMBER.fullmatch(cell) for cell in cells)
        and "," not in cells[0]
        and not re.fullmatch(r"(\d\d? )?[A-Za-z]+ \d{4}", line.strip())
    )


def _is_one_column_with_decimal_commas(lines: list[str]) -> bool:
    return "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?%?", line) for line in lines[1:])
