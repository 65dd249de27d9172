"""Lines that look like a header or like data and are neither: comments, titles, descriptions."""

import re

import numpy as np

from nsom_engine.reading.cells.grid import Grid
from nsom_engine.reading.cells.shapes import Kind

_BYTES_SEARCHED = 1 << 16
_ROWS_SEARCHED, _COLUMNS_SEARCHED = 200, 30
_MOST_HEADER_ROWS = 5
_JSON_OBJECT = re.compile(r"""(?s)\{\s*["'].+["']\s*:.*\}""")


def comment_lines(grid: Grid) -> tuple[list[int], list[int]]:
    """The lines of a text that start with "#" and do not fit its table, and any that names it."""
    if grid.fields is None or b"#" not in grid.fields.text[:_BYTES_SEARCHED]:
        return [], []
    lengths, worded = grid.fields.lengths, np.flatnonzero(grid.kinds[:, 0] == Kind.TEXT)
    firsts = grid.series(worded, 0)
    is_marked = firsts.str.startswith("#").to_numpy(bool)
    marked, is_bare = worded[is_marked], (firsts == "#").to_numpy(bool)[is_marked]
    others = np.setdiff1d(np.flatnonzero(grid.kinds[:, :2].any(axis=1)), marked)
    if not marked.size or not others.size:
        return [], []
    usual, filled = np.median(lengths[others]), np.count_nonzero(grid.kinds[marked], axis=1)
    is_spaced = grid.fields.delimiter == " "
    # "#" also heads a column of row numbers, and "#1" or "#ff0000" may be a row's label.
    is_comment = (lengths[marked] > usual) | (is_bare & is_spaced & (lengths[marked] != usual))
    is_comment |= (marked < others[0] - 1) & (filled < usual / 2)
    if is_spaced and np.count_nonzero(is_above := is_bare & (marked < others[0])) > 1:
        # In a block of comments, a line may have as many words as the table has columns.
        is_counted = (np.diff(grid.numbers[others[:_ROWS_SEARCHED], 0]) == 1).all()
        is_counted &= grid.numbers[others[0], 0] in (0, 1)
        is_comment |= is_above & ~(is_counted & (marked == others[0] - 1))
    is_comment |= (
        (filled == 1) & (usual > 1) & firsts.str.match(r"#(\W|$)").to_numpy(bool)[is_marked]
    )
    is_comment &= (
        (marked < others[0]) | ~(grid.kinds[marked, 1:2] == Kind.NUMBER).any(axis=1) | is_bare
    )
    names = is_spaced & is_bare & (marked == others[0] - 1) & (lengths[marked] == usual + 1)
    return marked[is_comment].tolist(), marked[names].tolist()


def spaced_titles(grid: Grid, comments: list[int]) -> list[int]:
    """Where spaces separate the cells, the lines above the data whose words name no columns.

    Every word of a title is a cell there, so the header is known by having one for each column.
    """
    if (fields := grid.fields) is None or fields.delimiter != " ":
        return []
    rows = np.setdiff1d(np.flatnonzero(grid.kinds[:_ROWS_SEARCHED, 0]), comments)
    lengths = fields.lengths[rows]
    has_figures = 2 * np.count_nonzero(grid.kinds[rows] == Kind.TEXT, axis=1) <= lengths
    has_figures &= (grid.kinds[rows] == Kind.NUMBER).any(axis=1)
    if not has_figures.any():
        return []
    usual = int(np.median(lengths[has_figures]))
    above = rows[: np.argmax(has_figures & (lengths >= usual))].tolist()

    def line(row: int) -> bytes:
        start, stop = fields.bounds[fields.firsts[row : row + 2]]
        return fields.text[start:stop].strip()

    # R leaves out the name of the first column.
    fitting = [row for row in above if usual - fields.lengths[row] in (0, 1)]
    # A title that fits by chance is not padded to the columns, or ends like a sentence.
    fitting = [row for row in fitting if re.search(rb"\s\s|\t", line(row))] or fitting
    fitting = [row for row in fitting if not line(row).endswith((b".", b":"))] or fitting
    fitting = [row for row in fitting if fields.lengths[row] == usual] or fitting
    if not fitting:
        return []
    header = [fitting[-1]]
    while header[-1] - 1 in fitting:
        header.append(header[-1] - 1)
    return [row for row in above if row not in header]


def description_rows(grid: Grid) -> list[int]:
    """The rows between the names and the data, where the last has settings for each column.

    Survey tools write the questions and then a row of JSON, over columns that may all hold text.
    """
    if grid.width < 2:
        return []
    kinds = grid.kinds[: _MOST_HEADER_ROWS + 1, :_COLUMNS_SEARCHED]
    for row in range(1, min(len(kinds), _MOST_HEADER_ROWS)):
        if not (kinds[0].all() and (kinds[row] == Kind.TEXT).all()):
            continue
        texts = grid.texts(np.arange(row, len(kinds))[:, None], np.arange(kinds.shape[1]))
        is_json = [all(map(_JSON_OBJECT.fullmatch, cells)) for cells in texts]
        if is_json[0]:
            is_data = any(is_json[1:]) or (kinds[1:row] == Kind.NUMBER).any()
            return [] if is_data else list(range(1, row + 1))
    return []
