"""The seed, the intervals' coverage, and the parameters of the maps and the clusters."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QCheckBox, QWidget

from nsom_engine.registry import METHODS
from nsom_engine.settings import LARGEST_SIDE, MapSettings, Settings
from nsom_gui.common.widgets import Dropdown, Form, button, with_tip
from nsom_gui.common.words import yes_or_no
from nsom_gui.document.document import Document
from nsom_gui.panels.cluster_fields import ClusterDetails, Number, NumberBox, with_default_details

_ROBUST_FIELDS = ("resamples", "candidates", "dropped_share")
_TRAINING, _ROBUST = "Training", "Robust maps"
_ALGORITHMS = {None: "Automatic", "online": "Online", "batch": "Batch"}
_SEED = Number("Seed", "The same seed always gives the same fills.", 0, 2**31 - 1)
_COVERAGE = Number(
    "Ranges hold",
    "Coverage: the share of true values that the fills’ ranges hold.",
    50,
    99,
    "",
    True,
)
_MAP_NUMBERS = {
    "epochs": Number("Passes", "Epochs: how often a map sees each sample.", 0, 9999, "Automatic"),
    "smallest_side": Number("Smallest side", "The smallest grid to try.", 1, LARGEST_SIDE),
    "largest_side": Number("Largest side", "The largest grid to try.", 1, LARGEST_SIDE),
    "l_side": Number("Series map side", "Fixes the L-SOM’s side.", 0, LARGEST_SIDE, "Search"),
    "x_side": Number("Date map side", "Fixes the X-SOM’s side.", 0, LARGEST_SIDE, "Search"),
    "folds": Number("Trials per size", "Folds of Monte Carlo validation.", 0, 999, "Automatic"),
    "validation_share": Number(
        "Hidden to size", "The validation set: known cells hidden in each fold.", 0.1, 40, "", True
    ),
    "test_share": Number(
        "Hidden to test", "The test set: known cells hidden for the ranking.", 0.1, 40, "", True
    ),
    "resamples": Number(
        "Trial maps", "Bootstrap maps, which give the neighbour frequencies.", 0, 9999, "Automatic"
    ),
    "candidates": Number(
        "Candidate maps", "Final maps, of which the most typical is kept.", 0, 9999, "Automatic"
    ),
    "dropped_share": Number(
        "Left out of each", "Samples and components dropped from a bootstrap map.", 1, 90, "", True
    ),
}


class AdvancedSettings(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._form = Form()
        self.setLayout(self._form)
        self.seed = NumberBox(_SEED)
        self.seed.valueChanged.connect(lambda: document.change(seed=self.seed.setting))
        self._form.add(_SEED.caption, _SEED.tip, self.seed)
        self.coverage = NumberBox(_COVERAGE)
        self.coverage.valueChanged.connect(lambda: document.change(coverage=self.coverage.setting))
        self._form.add(_COVERAGE.caption, _COVERAGE.tip, self.coverage)
        self.clusters = ClusterDetails(document, self._form)

        self.algorithm = Dropdown(_TRAINING, _ALGORITHMS)
        self.algorithm.chosen.connect(partial(self._change, "algorithm"))
        tip = "Online training takes one sample at a time, as in the paper. Batch takes them all."
        self._form.add(_TRAINING, tip, self.algorithm)
        tip = "The Robust SOM: train many maps, and keep the one whose neighbours are most typical."
        self.robust = with_tip(QCheckBox(_ROBUST), tip)
        self.robust.clicked.connect(lambda: self._change("robust", self.robust.isChecked()))
        self.numbers = {name: NumberBox(number) for name, number in _MAP_NUMBERS.items()}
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
        self._document.change(**_defaults(self._document.settings))

    def _show_settings(self) -> None:
        settings = self._document.settings
        maps: MapSettings = settings.maps
        has_maps = settings.makes_maps
        self.coverage.show_setting(settings.coverage)
        self.seed.show_setting(settings.seed)
        self.algorithm.show_value(maps.algorithm)
        self.robust.setChecked(maps.robust)
        for field in (self.algorithm, self.robust):
            self._form.setRowVisible(field, has_maps)
        for name, box in self.numbers.items():
            box.show_setting(getattr(maps, name))
            box.setEnabled(maps.robust or name not in _ROBUST_FIELDS)
            self._form.setRowVisible(box, _applies(name, settings))
        self.reset.setEnabled(differs_from_defaults(settings))


def advanced_in_words(settings: Settings) -> Iterator[tuple[str, str]]:
    """The fields that the method heeds, apart from the clusters', as the form shows them."""
    maps = settings.maps
    yield _SEED.in_words(settings.seed)
    yield _COVERAGE.in_words(settings.coverage)
    if settings.makes_maps:
        yield _TRAINING, _ALGORITHMS[maps.algorithm]
        yield _ROBUST, yes_or_no(maps.robust)
    for name, number in _MAP_NUMBERS.items():
        if _applies(name, settings) and (maps.robust or name not in _ROBUST_FIELDS):
            yield number.in_words(getattr(maps, name))


def _applies(name: str, settings: Settings) -> bool:
    if name in ("validation_share", "test_share") and METHODS[settings.method].has_effort:
        return False  # it hides cells in the shape of the sheet's own gaps
    return settings.makes_maps or name == "test_share"


def differs_from_defaults(settings: Settings) -> bool:
    return any(getattr(settings, name) != value for name, value in _defaults(settings).items())


def _defaults(settings: Settings) -> dict[str, Any]:
    usual = Settings()
    clusters = with_default_details(settings.clusters)
    return {
        "seed": usual.seed,
        "coverage": usual.coverage,
        "maps": usual.maps,
        "clusters": clusters,
    }
