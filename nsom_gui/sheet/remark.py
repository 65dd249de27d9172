"""A line below the sheet that says what an edit did, or why it could not be made."""

from PySide6.QtWidgets import QFrame

from nsom_gui.common.widgets import button, label, row, with_look


class Remark(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.words = label(wrap=True)
        self.words.setMinimumWidth(1)
        self._stays = False
        close = button("✕", self.hide, "flat")
        close.setAccessibleName("Close this remark")
        layout = row(self.words, close, margins=(10, 2, 4, 2))
        layout.setStretch(0, 1)
        self.setLayout(layout)
        with_look(self, "note").hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self.words.text()

    def say(self, text: str, look: str = "note", stays: bool = False) -> None:
        """One that stays is not put away when the cursor moves."""
        self._stays = stays
        self.words.setText(text)
        with_look(self, look).show()

    def put_away(self) -> None:
        if not self._stays:
            self.hide()
