"""The paper's parameters, and the seed."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from nsom_engine.settings import LARGEST_SIDE, MapSettings, Settings
from nsom_gui.document import Document
from nsom_gui.widgets import Dropdown, Form, button, with_tip

_METHODS_WITH_MAPS = ("auto", "nested-som", "l-som", "x-som")
_ROBUST_FIELDS = ("resamples", "candidates", "dropped_share")


@dataclass(frozen=True)
class _Number:
    caption: str
    tip: str
    least: float
    most: float
    when_unset: str = ""
    """Shown at 0, which then stands for None."""
    is_share: bool = False


_SEED = _Number("Seed", "The same seed always gives the same fills.", 0, 2**31 - 1)
_MAP_NUMBERS = {
    "epochs": _Number("Passes", "Epochs: how often a map sees each sample.", 0, 9999, "Automatic"),
    "smallest_side": _Number("Smallest side", "The smallest grid to try.", 1, LARGEST_SIDE),
    "largest_side": _Number("Largest side", "The largest grid to try.", 1, LARGEST_SIDE),
    "l_side": _Number("Series map side", "Fixes the L-SOM’s side.", 0, LARGEST_SIDE, "Search"),
    "x_side": _Number("Date map side", "Fixes the X-SOM’s side.", 0, LARGEST_SIDE, "Search"),
    "folds": _Number("Trials per size", "Folds of Monte Carlo validation.", 0, 999, "Automatic"),
    "validation_share": _Number(
        "Hidden to size", "The validation set: known cells hidden in each fold.", 0.1, 40, "", True
    ),
    "test_share": _Number(
        "Hidden to test", "The test set: known cells hidden for the ranking.", 0.1, 40, "", True
    ),
    "resamples": _Number(
        "Trial maps", "Bootstrap maps, which give the neighbour frequencies.", 0, 9999, "Automatic"
    ),
    "candidates": _Number(
        "Candidate maps", "Final maps, of which the most typical is kept.", 0, 9999, "Automatic"
    ),
    "dropped_share": _Number(
        "Left out of each", "Samples and components dropped from a bootstrap map.", 1, 90, "", True
    ),
}


class _NumberBox(QDoubleSpinBox):
    def __init__(self, number: _Number) -> None:
        super().__init__()
        self._number = number
        self.setDecimals(int(number.is_share))
        self.setRange(number.least, number.most)
        self.setSuffix("%" if number.is_share else "")
        self.setSpecialValueText(number.when_unset)
        self.setKeyboardTracking(False)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumWidth(self.fontMetrics().horizontalAdvance("Automatic") + 30)

    @property
    def setting(self) -> float | None:
        if self._number.is_share:
            return round(self.value() / 100, 4)
        return None if self._number.when_unset and not self.value() else int(self.value())

    def show_setting(self, value: float | None) -> None:
        with QSignalBlocker(self):
            self.setValue((value or 0) * (100 if self._number.is_share else 1))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.hasFocus():
            super().wheelEvent(event)
        else:
            event.ignore()


class AdvancedSettings(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._form = Form()
        self.setLayout(self._form)
        self.seed = _NumberBox(_SEED)
        self.seed.valueChanged.connect(lambda: document.change(seed=self.seed.setting))
        self._form.add(_SEED.caption, _SEED.tip, self.seed)

        self.algorithm = Dropdown(
            "Training", {None: "Automatic", "online": "Online", "batch": "Batch"}
        )
        self.algorithm.chosen.connect(partial(self._change, "algorithm"))
        tip = "Online training takes one sample at a time, as in the paper. Batch takes them all."
        self._form.add("Training", tip, self.algorithm)
        tip = "The Robust SOM: train many maps, and keep the one whose neighbours are most typical."
        self.robust = with_tip(QCheckBox("Robust maps"), tip)
        self.robust.clicked.connect(lambda: self._change("robust", self.robust.isChecked()))
        self.numbers = {name: _NumberBox(number) for name, number in _MAP_NUMBERS.items()}
        for name, box in self.numbers.items():
            if name == _ROBUST_FIELDS[0]:
                self._form.addRow(self.robust)
            self._form.add(_MAP_NUMBERS[name].caption, _MAP_NUMBERS[name].tip, box)
            box.valueChanged.connect(partial(self._on_number, name))
        self.reset = button("Restore the defaults", self._restore_defaults, "link")
        self._form.addRow(self.reset)

        document.settings_changed.connect(self._show_settings)
        document.sheet_changed.connect(self._show_settings)
        self._show_settings()

    def _on_number(self, name: str, _: float) -> None:
        self._change(name, self.numbers[name].setting)

    def _change(self, name: str, value: Any) -> None:
        maps, changes = self._document.settings.maps, {name: value}
        # One end of the range pushes the other along, so the pair is always valid.
        if name == "smallest_side":
            changes["largest_side"] = max(maps.largest_side, value)
        elif name == "largest_side":
            changes["smallest_side"] = min(maps.smallest_side, value)
        self._document.change(maps=replace(maps, **changes))

    def _restore_defaults(self) -> None:
        self._document.change(**_advanced(Settings()))

    def _show_settings(self) -> None:
        settings = self._document.settings
        maps: MapSettings = settings.maps
        has_maps = settings.method in _METHODS_WITH_MAPS
        self.seed.show_setting(settings.seed)
        self.algorithm.show_value(maps.algorithm)
        self.robust.setChecked(maps.robust)
        for field in (self.algorithm, self.robust):
            self._form.setRowVisible(field, has_maps)
        for name, box in self.numbers.items():
            box.show_setting(getattr(maps, name))
            box.setEnabled(maps.robust or name not in _ROBUST_FIELDS)
            self._form.setRowVisible(box, _applies(name, settings.method))
        self.reset.setEnabled(differs_from_defaults(settings))


def _applies(name: str, method: str) -> bool:
    if name in ("validation_share", "test_share") and method == "auto":
        return False  # it hides cells in the shape of the sheet's own gaps
    return method in _METHODS_WITH_MAPS or name == "test_share"


def differs_from_defaults(settings: Settings) -> bool:
    return _advanced(settings) != _advanced(Settings())


def _advanced(settings: Settings) -> dict[str, Any]:
    return {"seed": settings.seed, "maps": settings.maps}
