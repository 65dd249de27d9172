"""The set-up panel's form for the seed, the coverage, and the maps' and clusters' parameters."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QWidget

from nsom_engine import captions
from nsom_engine.captions import COVERAGE, MAP_FIELDS, SEED, ChoiceField, NumberField
from nsom_engine.cluster_settings import ASSIGNMENTS, CRITERIA
from nsom_engine.settings import MapSettings, Settings
from nsom_engine.support.wording import shortened
from nsom_gui.common.widgets import Dropdown, Form, button, with_tip
from nsom_gui.document.document import Document

_DETAILS = ("most", "assignment", "basis", "covariance")


class NumberBox(QDoubleSpinBox):
    def __init__(self, number: NumberField) -> None:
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


class _ClusterRows(QObject):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(form)
        self.document, self.form = document, form
        for signal in (document.sheet_changed, document.survey_changed, document.settings_changed):
            signal.connect(self.refresh)

    def refresh(self) -> None:
        raise NotImplementedError

    def change(self, name: str, value: Any) -> None:
        self.document.change(clusters=replace(self.document.settings.clusters, **{name: value}))

    def add_number(self, name: str) -> NumberBox:
        number = captions.CLUSTER_FIELDS[name]
        assert isinstance(number, NumberField)
        box = NumberBox(number)
        box.valueChanged.connect(lambda: self.change(name, box.setting))
        self.form.add(number.caption, number.tip, box)
        return box

    def add_choice(self, name: str) -> Dropdown:
        field = captions.CLUSTER_FIELDS[name]
        assert isinstance(field, ChoiceField)
        box = Dropdown(field.caption, field.choices)
        box.chosen.connect(partial(self.change, name))
        self.form.add(field.caption, field.tip, box)
        return box

    def show_those_that_apply(self, *names: str) -> None:
        for name in names:
            applies = captions.cluster_field_applies(name, self.document.settings)
            self.form.setRowVisible(getattr(self, name), applies)


class ClusterCount(_ClusterRows):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(document, form)
        self.count = self.add_number("count")
        self.criterion = self.add_choice("criterion")
        self.target = self.add_choice("target")

    def change(self, name: str, value: Any) -> None:
        if name != "criterion":
            super().change(name, value)
            return
        # A table's target is most often its last column.
        columns = self.document.learnable_columns
        target = columns[-1] if value == "target" and columns else None
        clusters = replace(self.document.settings.clusters, criterion=value, target=target)
        self.document.change(clusters=clusters)

    def refresh(self) -> None:
        document, settings = self.document, self.document.settings
        if not document.has_sheet:
            return
        clusters, criteria = settings.clusters, CRITERIA.get(settings.method, ())
        self.count.show_setting(clusters.count)
        _offer(self.criterion, captions.CRITERION, {each: each for each in criteria})
        self.criterion.show_value(clusters.criterion)
        columns = document.learnable_columns
        self.target.offer({each: shortened(document.column_name(each)) for each in columns})
        self.target.show_value(clusters.target)
        self.show_those_that_apply("count", "criterion", "target")


class ClusterDetails(_ClusterRows):
    def __init__(self, document: Document, form: Form) -> None:
        super().__init__(document, form)
        self.most = self.add_number("most")
        self.assignment = self.add_choice("assignment")
        self.basis = self.add_choice("basis")
        self.covariance = self.add_choice("covariance")

    def refresh(self) -> None:
        settings = self.document.settings
        clusters, ways = settings.clusters, ASSIGNMENTS.get(settings.method, ())
        self.most.show_setting(clusters.most)
        # The method's own way is first, and is what None stands for.
        choices = {way if place else None: way for place, way in enumerate(ways)}
        _offer(self.assignment, captions.ASSIGNMENT, choices)
        self.assignment.show_value(clusters.assignment if clusters.assignment in choices else None)
        self.basis.show_value(clusters.basis)
        self.covariance.show_value(clusters.covariance)
        self.show_those_that_apply(*_DETAILS)


def _offer(box: Dropdown, field: ChoiceField, keys: Mapping[Any, str]) -> None:
    """`keys` gives, for each value to offer, which of the field's choices it is."""
    box.offer({value: field.choices[key] for value, key in keys.items()})
    box.explain(field.tips[key] for key in keys.values())


class AdvancedSettings(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._form = Form()
        self.setLayout(self._form)
        self.seed = NumberBox(SEED)
        self.seed.valueChanged.connect(lambda: document.change(seed=self.seed.setting))
        self._form.add(SEED.caption, SEED.tip, self.seed)
        self.coverage = NumberBox(COVERAGE)
        self.coverage.valueChanged.connect(lambda: document.change(coverage=self.coverage.setting))
        self._form.add(COVERAGE.caption, COVERAGE.tip, self.coverage)
        self.clusters = ClusterDetails(document, self._form)

        training, robust = MAP_FIELDS["algorithm"], MAP_FIELDS["robust"]
        assert isinstance(training, ChoiceField)
        self.algorithm = Dropdown(training.caption, training.choices)
        self.algorithm.chosen.connect(partial(self._change, "algorithm"))
        self._form.add(training.caption, training.tip, self.algorithm)
        self.robust = with_tip(QCheckBox(robust.caption), robust.tip)
        self.robust.clicked.connect(lambda: self._change("robust", self.robust.isChecked()))
        self.numbers: dict[str, NumberBox] = {}
        for name, field in MAP_FIELDS.items():
            if field is robust:
                self._form.addRow(self.robust)
            elif isinstance(field, NumberField):
                self.numbers[name] = box = NumberBox(field)
                self._form.add(field.caption, field.tip, box)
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
            box.setEnabled(maps.robust or name not in captions.BOOTSTRAP_FIELDS)
            self._form.setRowVisible(box, captions.map_field_applies(name, settings))
        self.reset.setEnabled(differs_from_defaults(settings))


def differs_from_defaults(settings: Settings) -> bool:
    return any(getattr(settings, name) != value for name, value in _defaults(settings).items())


def _defaults(settings: Settings) -> dict[str, Any]:
    usual = Settings()
    clusters = replace(
        settings.clusters, **{name: getattr(usual.clusters, name) for name in _DETAILS}
    )
    return {
        "seed": usual.seed,
        "coverage": usual.coverage,
        "maps": usual.maps,
        "clusters": clusters,
    }
