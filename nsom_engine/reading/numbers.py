"""Settles what each column's digits mean: decimal marks, % signs, and codes for a gap."""

from dataclasses import dataclass

import numpy as np

from nsom_engine.reading.cells.grid import STORED_CODE, ShapeCodes
from nsom_engine.reading.layouts.arrangement import Arrangement
from nsom_engine.reading.options import Ambiguous
from nsom_engine.support.arrays import Floats, Mask
from nsom_engine.support.wording import quoted, some

_OTHER_MARK = {".": ",", ",": "."}
_MOST_EXACT_DECIMALS = 12


@dataclass(eq=False)
class Numbers:
    """`values` has the frame's shape, and is changed in place."""

    arrangement: Arrangement
    values: Floats
    codes: ShapeCodes
    notes: list[str]

    def settle_marks(self, chosen: str | None, is_number: Mask) -> tuple[str | None, list[str]]:
        """The file's decimal mark, unless its columns differ, and each column's."""
        shapes, width = self.arrangement.grid.shapes, self.values.shape[1]
        if chosen != "," and not self._may_use_commas():
            return ".", ["."] * width
        is_sure = self.arrangement.grid.shapes_where(lambda s: s.mark == "," and not s.doubtful)
        has_points = any(shape.mark == "." for shape in shapes)
        if chosen != "." and not has_points and is_sure[self.codes[:200, is_number]].any():
            return ",", [","] * width
        table = np.array([(s.mark == ".") + 2 * (s.mark == ",") + 2 * s.doubtful for s in shapes])
        classes = np.where(np.isnan(self.values), 0, table.astype(np.uint8)[self.codes])
        # 0.123 leaves no doubt.
        classes[(classes > 2) & (np.abs(self.values) < 1)] -= 2
        points, commas, *doubts = (np.count_nonzero(classes == k, 0) for k in range(1, 5))
        own = np.select([points > commas, commas > 0], [".", ","], "")
        for_point, for_comma = (np.count_nonzero(own[is_number] == mark) for mark in ".,")
        usual = "." if for_point > 4 * for_comma else "," if for_comma > 4 * for_point else ""
        marks = [str(mark or chosen or usual) for mark in own]
        for column in np.flatnonzero(is_number & (doubts[0] + doubts[1] > 0)).tolist():
            if for_point and for_comma and usual and not (chosen or own[column]):
                self.notes.append(
                    f"The columns differ in their decimal marks. {self.arrangement.names[column]} "
                    f"is read like most of them, with {quoted(usual)}."
                )
            marks[column] = chosen or marks[column] or self._judge(column, classes[:, column])
            grouped = classes[:, column] == (4 if marks[column] == "." else 3)
            self.values[grouped, column] = np.rint(self.values[grouped, column] * 1000)
        if (mixed := np.flatnonzero(is_number & (points > 0) & (commas > 0))).size:
            names = some(mixed, self.arrangement.names.__getitem__)
            self.notes.append(f"Both points and commas are read as decimal marks in {names}.")
        used = {mark for mark, counts in zip(marks, is_number, strict=True) if mark and counts}
        decimal = chosen or (None if len(used) > 1 else next(iter(used), "."))
        return decimal, [mark or decimal or "." for mark in marks]

    def _may_use_commas(self) -> bool:
        shapes = self.arrangement.grid.shapes
        has_doubts = any(shape.doubtful for shape in shapes)
        return any("," in (s.mark, s.grouping) for s in shapes) or (
            has_doubts and self._is_european
        )

    @property
    def _is_european(self) -> bool:
        """Semicolons, or dates like 31.01.2020, come from where a point marks thousands."""
        grid, lines = self.arrangement.grid, self.arrangement.date_lines
        if grid.fields is not None and grid.fields.delimiter in ",;":
            return grid.fields.delimiter == ";"
        date = "" if lines is None else grid.text(lines[0], self.arrangement.date_columns[0])
        return date.count(".") > 1

    def _judge(self, column: int, classes: np.ndarray) -> str:
        """The decimal mark of a column whose only marks are like the one in 1,234."""
        values, codes = self.values[:, column], self.codes[:, column]
        doubtful = classes > 2
        row = int(np.argmax(doubtful))
        shape = self.arrangement.grid.shapes[int(codes[row])]
        if len(set(classes[doubtful])) == 1:
            others = np.abs(values[~doubtful & np.isfinite(values) & (values != 0)])
            size = np.median(others) / np.median(np.abs(values[doubtful])) if others.size else 0
            if shape.percent or (shape.mark == "." and not self._is_european):
                return shape.mark
            if (codes == STORED_CODE).any() and others.size:
                return _OTHER_MARK[shape.mark] if size > 30 else shape.mark
            # Beside 987, or among whole numbers, 1,234 is not a little over one.
            if size > 30 or others.size > doubtful.sum() or "$" in shape.prefix:
                return _OTHER_MARK[shape.mark]
        text, value = self.arrangement.texts(row, column).item().strip(), values[row]
        readings = {
            shape.mark: f"{value:g}, with decimals",
            _OTHER_MARK[shape.mark]: f"{value * 1000:.0f}, a whole number",
        }
        raise Ambiguous(
            f"The number {quoted(text)} in {self.arrangement.address(row, column)} could have "
            "decimals or thousands, and no other number in the file settles it.",
            "decimal",
            tuple(sorted(readings.items(), reverse=True)),
        )

    def settle_magnitudes(self) -> None:
        """1.71M becomes 1,710,000."""
        grid = self.arrangement.grid
        if (is_scaled := grid.shapes_where(lambda shape: shape.power)).any():
            cells = is_scaled[self.codes] & np.isfinite(self.values)
            powers, decimals = np.array([(s.power, s.decimals) for s in grid.shapes]).T
            power, places = powers[self.codes[cells]], decimals[self.codes[cells]]
            whole = np.rint(self.values[cells] * 10.0**places)
            self.values[cells] = whole * 10.0**power / 10.0**places

    def settle_percent_signs(self) -> Mask:
        """1.2% becomes 0.012, as in a spreadsheet. Returns the columns that show the sign."""
        grid = self.arrangement.grid
        signed_shapes = grid.shapes_where(lambda shape: shape.percent)
        if not signed_shapes.any():
            return np.zeros(self.values.shape[1], bool)
        present = np.isfinite(self.values)
        signed = signed_shapes[self.codes] & present
        bare = present & ~signed
        shows_sign: Mask = signed.sum(axis=0) > bare.sum(axis=0)
        for column in np.flatnonzero(signed.any(axis=0) & bare.any(axis=0)):
            sizes = [_typical(self.values[cells[:, column], column]) for cells in (signed, bare)]
            # Someone left the sign off a figure, or put one on among figures in percent.
            if sizes[1] > sizes[0] / 10:
                signed[:, column] = present[:, column] & shows_sign[column]
                name = self.arrangement.names[column]
                self.notes.append(f"Only some figures of {name} have a % sign; all are in percent.")
        decimals = np.array([shape.decimals for shape in grid.shapes])[self.codes[signed]]
        figures, power = self.values[signed], 10.0 ** np.minimum(decimals, _MOST_EXACT_DECIMALS)
        # Dividing whole numbers gives the very number that 0.012 stands for.
        whole = np.rint(figures * power)
        self.values[signed] = np.where(
            whole / power == figures, whole / (100 * power), figures / 100
        )
        return shows_sign


def _typical(values: Floats) -> float:
    return float(np.median(np.abs(values[values != 0]))) if values.any() else 0.0


def are_in_percent(values: Floats, names: list[str], edition: int) -> bool:
    """Whether the sheet's returns are figures such as 1.2 for 1.2%."""
    sample = values[:: max(1, len(values) // 500), :: max(1, values.shape[1] // 50)]
    counts = np.count_nonzero(~np.isnan(sample), axis=0)
    losses = np.count_nonzero(sample < 0, axis=0)
    are_returns = (losses > 0.03 * counts) & (losses < 0.75 * counts)
    if 2 * are_returns.sum() < max(1, np.count_nonzero(counts)):
        return all("%" in name or "pct" in name.lower() for name in names)
    sizes = np.sort(np.abs(sample), axis=0)[counts * 3 // 4, np.arange(len(counts))]
    is_sized = bool(0.2 < np.median(sizes[are_returns]) < 30)
    if edition < 2 or not is_sized or all("%" in name for name in names):
        return is_sized
    # Volatile decimals are as large as a quiet fund's percentages. But they never lose more than
    # everything, need more than two places, and compound to a growth that can be believed.
    returns = values[:, :: max(1, values.shape[1] // 50)][:, are_returns]
    if (returns < -1).any(axis=0).mean() >= 0.25:
        return True
    has_two_places = not (np.abs(returns.round(2) - returns) > 1e-9).any()
    logs = np.log1p(np.where(returns > -1, returns, np.nan))
    growth = np.abs(np.nansum(logs, axis=0))
    limits = np.minimum(4 + 0.06 * np.count_nonzero(~np.isnan(logs), axis=0), 14)
    return has_two_places or bool((growth > limits).mean() >= 0.5)
