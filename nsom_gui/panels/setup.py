"""The panel on the left: what is missing, how it will be filled, and the button that does it."""

from collections.abc import Callable

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QCheckBox, QGridLayout, QToolButton, QWidget

from nsom_engine import captions
from nsom_engine.captions import EFFORT, LAYOUT, METHOD, PAST_ONLY, QUANTITIES
from nsom_engine.data.status import EXPLAINED, Status
from nsom_engine.registry import METHODS
from nsom_engine.report.wording import column_nouns, count_missing, period_of
from nsom_engine.results.summary import blank_lines
from nsom_engine.support.wording import counted, listed
from nsom_gui.common.progress_strip import ProgressStrip
from nsom_gui.common.widgets import (
    STRETCH,
    Choices,
    Dropdown,
    Form,
    button,
    column,
    emphasised,
    framed,
    label,
    row,
    scrolling,
    with_look,
    with_tip,
)
from nsom_gui.common.words import GROWING
from nsom_gui.document.document import Document
from nsom_gui.panels.assumptions import AssumptionList
from nsom_gui.panels.column_settings import ColumnSettings
from nsom_gui.panels.settings_form import AdvancedSettings, ClusterCount, differs_from_defaults

_STATUSES = {
    "late": (Status.FILLED_LATE, Status.BLANK_LATE),
    "edges": (
        Status.FILLED_BEFORE_START,
        Status.FILLED_AFTER_END,
        Status.BLANK_BEFORE_START,
        Status.BLANK_AFTER_END,
        Status.BLANK_SILENT,
        Status.BLANK_YET_TO_COME,
    ),
    "holidays": (Status.FILLED_HOLIDAY, Status.BLANK_HOLIDAY),
}
_CHOSEN_HERE = {status for statuses in _STATUSES.values() for status in statuses}
_CHOSEN_BELOW = {*EXPLAINED, Status.BLANK_QUARTERLY}
_ADVICE = (
    "Use the best estimate for single cells, and keep risk realistic to measure volatility or "
    "correlation."
)
_WIDTH_IN_DIGITS = 37
_SECTION_GAP = 10


class GapsToFill(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._inner = with_look(QCheckBox(), "fixed")
        self._inner.setChecked(True)
        self._inner.setEnabled(False)
        with_tip(self._inner, "These are always filled.")
        self.boxes = {kind: QCheckBox() for kind in _STATUSES}
        self.figures = {kind: label() for kind in ("inner", *_STATUSES)}
        self.others = label(look="muted", wrap=True)
        grid = QGridLayout()
        grid.setSpacing(7)
        grid.setColumnStretch(0, 1)
        for place, (kind, box) in enumerate({"inner": self._inner, **self.boxes}.items()):
            grid.addWidget(box, place, 0)
            grid.addWidget(self.figures[kind], place, 1, Qt.AlignmentFlag.AlignRight)
        self.setLayout(column(grid, self.others, spacing=4))

        change = document.change
        self.boxes["late"].clicked.connect(lambda on: change(edges="late" if on else "none"))
        self.boxes["edges"].clicked.connect(lambda on: change(edges="all" if on else "late"))
        self.boxes["holidays"].clicked.connect(lambda on: change(holidays=on))
        for signal in (document.sheet_changed, document.survey_changed, document.settings_changed):
            signal.connect(self._refresh)

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        survey, settings = self._document.survey, self._document.settings
        self._inner.setText("Inside a series" if survey.index.has_time else "Empty cells")
        inner = sum(
            survey.counts.get(each, 0) for each in (Status.FILLED, Status.FILLED_DISTRUSTED)
        )
        self.figures["inner"].setText(f"{inner:,}")
        for widget in (self._inner, self.figures["inner"]):
            widget.setVisible(inner > 0 or not settings.past_only)
        ticked, fields = captions.gap_kinds_filled(settings), captions.gap_kinds(settings.past_only)
        for kind, box in self.boxes.items():
            count = sum(survey.counts.get(status, 0) for status in _STATUSES[kind])
            with_tip(box, fields[kind].tip).setText(fields[kind].caption)
            box.setChecked(ticked[kind])
            self.figures[kind].setText(f"{count:,}")
            for widget in (box, self.figures[kind]):
                widget.setVisible(survey.index.has_time and (count > 0 or kind != "holidays"))
        listed_elsewhere = _CHOSEN_HERE | (_CHOSEN_BELOW if survey.explained else set())
        listed_elsewhere -= {Status.BLANK_YET_TO_COME}  # its tick's caption does not name it
        rest = {status: n for status, n in survey.counts.items() if status not in listed_elsewhere}
        self.others.setText("\n".join(blank_lines(rest)))
        self.others.setVisible(bool(self.others.text()))


class KindOfFill(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._results = document.results
        self.choice = Choices(captions.FILL_KINDS)
        self.choice.changed.connect(lambda: self._results.keep_risk(self.choice.value == "risk"))
        self.advice = label(_ADVICE, "muted", wrap=True)
        self.setLayout(column(row(self.choice, STRETCH), self.advice, spacing=4))
        self._results.changed.connect(self._refresh)
        self._results.draws.busy_changed.connect(self._refresh)

    def _refresh(self) -> None:
        self.choice.show_value("risk" if self._results.keeps_risk else "best")
        self.advice.setText("Drawing the fills…" if self._results.is_waiting else _ADVICE)


class SetupPanel(QWidget):
    def __init__(self, document: Document, export: Callable[[], None]) -> None:
        super().__init__()
        self._document = document
        self.size_line = emphasised(label(wrap=True), 1.15)
        self.contents_line = label(look="muted", wrap=True)
        self.gaps = GapsToFill(document)
        self.explained = AssumptionList(document, of_blanks=True)
        self.assumed = AssumptionList(document, of_blanks=False)
        self.columns = ColumnSettings(document)
        self.kind = KindOfFill(document)
        self.advanced = AdvancedSettings(document)
        self.advanced.hide()
        self.advanced_toggle = with_look(QToolButton(), "section")
        self.advanced_toggle.setCheckable(True)
        self.advanced_toggle.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.advanced_toggle.setArrowType(Qt.ArrowType.RightArrow)
        self.advanced_toggle.toggled.connect(self._unfold)
        with_tip(emphasised(self.advanced_toggle), "The seed, and the method’s parameters.")
        settings = column(
            column(self.size_line, self.contents_line, spacing=2),
            _SECTION_GAP,
            emphasised(label("Gaps to fill")),
            self.gaps,
            self.explained,
            self.assumed,
            _SECTION_GAP,
            emphasised(label("How to fill them")),
            self._method_form(),
            2,
            self.kind,
            _SECTION_GAP,
            self.columns,
            _SECTION_GAP - 4,
            self.advanced_toggle,
            self.advanced,
            STRETCH,
            margins=(12, 12, 12, 6),
        )
        self._scroller = scrolling(framed(settings))
        self.fill_button = button("", document.fill, "primary")
        self.export_button = button("Export…", export, "primary")
        self.progress = ProgressStrip(document.tasks)
        foot = column(self.fill_button, self.export_button, self.progress, margins=(12, 8, 12, 10))
        self.setLayout(column(self._scroller, foot, spacing=0))
        self.setMinimumWidth(_WIDTH_IN_DIGITS * self.fontMetrics().horizontalAdvance("0"))
        for signal in document.state_signals:
            signal.connect(self._refresh)

    def _method_form(self) -> Form:
        change = self._document.change
        self.method = Dropdown(METHOD.caption)
        self.method.chosen.connect(self._on_method)
        self.method_line = label(look="muted", wrap=True)
        self.effort = Dropdown(EFFORT.caption, EFFORT.choices)
        self.effort.chosen.connect(lambda effort: change(effort=effort))
        self.layout_choice = Dropdown(LAYOUT.caption)
        self.layout_choice.chosen.connect(lambda layout: change(layout=layout))
        self._form = Form()
        self._form.add(METHOD.caption, METHOD.tip, self.method)
        self._form.addRow(self.method_line)
        self._form.add(EFFORT.caption, EFFORT.tip, self.effort)
        self.clusters = ClusterCount(self._document, self._form)
        self._form.add(LAYOUT.caption, LAYOUT.tip, self.layout_choice)
        self.past_only = QCheckBox(f"{PAST_ONLY.caption} (no look-ahead)")
        self.past_only.clicked.connect(lambda on: change(past_only=on))
        self._form.addRow(self.past_only)
        return self._form

    def _on_method(self, method: str) -> None:
        clusters = self._document.settings.clusters
        if METHODS[method].has_clusters:
            clusters = clusters.suited_to(method)
        self._document.change(method=method, clusters=clusters)

    def _show_method(self) -> None:
        settings = self._document.settings
        method = METHODS[settings.method]
        of_the_past = {name: each for name, each in METHODS.items() if each.past_home}
        # A change of method must never bring the future back in unnoticed.
        offered = of_the_past if settings.past_only else METHODS
        self.method.offer({name: each.title for name, each in offered.items()})
        self.method.explain([each.description for each in offered.values()])
        self.method.show_value(settings.method)
        self.method_line.setText(method.description)
        self.effort.show_value(settings.effort)
        self._form.setRowVisible(self.effort, method.has_effort and not settings.past_only)
        self._form.setRowVisible(self.past_only, self._document.survey.index.has_time)
        self.layout_choice.setEnabled(not settings.past_only)
        self.past_only.setChecked(settings.past_only)
        self.past_only.setEnabled(method.past_home is not None)
        others = f"This is for {listed(each.title for each in of_the_past.values())}."
        with_tip(self.past_only, PAST_ONLY.tip if method.past_home else others)

    def _unfold(self, is_open: bool) -> None:
        arrows = Qt.ArrowType
        self.advanced_toggle.setArrowType(arrows.DownArrow if is_open else arrows.RightArrow)
        self.advanced.setVisible(is_open)
        if is_open:
            # The scroll bar learns its new length only after the layout has settled.
            QTimer.singleShot(30, self, self._scroll_to_advanced)

    def _scroll_to_advanced(self) -> None:
        self._scroller.verticalScrollBar().setValue(self.advanced_toggle.y())

    def _refresh(self) -> None:
        document, settings = self._document, self._document.settings
        if not document.has_sheet:
            return
        self._describe_sheet()
        self._show_method()
        guess = LAYOUT.choices["panel" if document.survey.index.has_time else "table"]
        is_guessed = settings.layout == document.opened.settings.layout == "auto"
        self.layout_choice.offer(
            {"auto": f"{guess} (guess)" if is_guessed else "Automatic", **LAYOUT.choices}
        )
        self.layout_choice.show_value(settings.layout)
        is_changed = differs_from_defaults(settings)
        self.advanced_toggle.setText("Advanced (changed)" if is_changed else "Advanced")

        self.fill_button.setText(self._caption())
        self.fill_button.setEnabled(document.can_fill)
        is_idle, is_filled = not document.tasks.is_busy, document.current is not None
        self.fill_button.setVisible(is_idle and not is_filled)
        self.export_button.setEnabled(document.can_export)
        self.export_button.setVisible(is_idle and is_filled)

    def _caption(self) -> str:
        document = self._document
        if count := document.open_gaps:
            return f"Fill {counted(count, 'gap')}"
        if document.cells_to_fill:
            return "Fill, keeping my values"
        return (
            f"Estimate the {period_of(document.survey)}s"
            if document.has_work
            else "Nothing to fill"
        )

    def _describe_sheet(self) -> None:
        document, survey = self._document, self._document.survey
        height, width = survey.status.shape
        numeric = document.numeric_columns
        across = counted(len(numeric) if survey.index.has_time else width, *column_nouns(survey))
        sizes = across, counted(height, period_of(survey))
        self.size_line.setText(" × ".join(sizes if survey.index.has_time else reversed(sizes)))

        blanks = count_missing(survey.counts)
        share = blanks / survey.status.size
        share_text = "under 1%" if share < 0.01 else f"{share:.0%}"
        missing = f"{counted(blanks, 'cell')} missing ({share_text})."
        sentences = [missing if blanks else "Nothing is missing."]
        quantities = {survey.quantities[each] for each in numeric}
        if len(quantities) == 1 and (quantity := quantities.pop()) in GROWING:
            unit = " in %" if document.unit().is_percent else ""
            sentences.insert(0, f"{QUANTITIES[quantity]}{unit}.")
        self.contents_line.setText(" ".join(sentences))
