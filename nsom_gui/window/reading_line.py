"""One line on how the file was read, with the choice of sheet and the way to change the rest."""

from PySide6.QtWidgets import QSizePolicy, QWidget

from nsom_gui.common.widgets import Dropdown, ElidedLabel, button, row
from nsom_gui.files.opening import Opener
from nsom_gui.model.document import Document


class ReadingLine(QWidget):
    def __init__(self, document: Document, opener: Opener) -> None:
        super().__init__()
        self._document, self._opener = document, opener
        self.sheets = Dropdown("Sheet", tip="The workbook’s sheet")
        self.sheets.setMinimumContentsLength(14)
        self.sheets.chosen.connect(self._read_sheet)
        self.summary = ElidedLabel(look="muted")
        self.options_button = button("Reading options…", opener.edit_options, "link")
        self.setLayout(row(self.sheets, self.summary, self.options_button, margins=(6, 0, 0, 0)))
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        document.sheet_changed.connect(self._refresh)
        document.tasks.busy_changed.connect(self._refresh)

    def _read_sheet(self, name: str) -> None:
        self._opener.read_sheet(name)
        self._refresh()  # the list goes back if the user is asked about their work first

    def _refresh(self) -> None:
        if not self._document.has_sheet:
            return
        sheet, is_idle = self._document.sheet, not self._document.tasks.is_busy
        self.summary.say(sheet.summary)
        self.sheets.setVisible(len(sheet.sheet_names) > 1)
        if is_idle:
            self.sheets.offer({name: name for name in sheet.sheet_names})
            self.sheets.show_value(sheet.options.sheet)
        self.sheets.setEnabled(is_idle)
        self.options_button.setEnabled(is_idle)
