"""Message boxes. Their text is plain, and they answer by calling back."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from nsom_gui.plain_text import as_caption


def tell(
    parent: QWidget, heading: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> None:
    _box(parent, heading, text, icon).open()


def ask(
    parent: QWidget,
    question: str,
    text: str,
    answers: Mapping[str, Callable[[], object]],
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> None:
    """Cancel is offered too. It is the default, so that a stray Enter decides nothing."""
    box = _box(parent, question, text, icon)
    deeds = {
        box.addButton(as_caption(caption), QMessageBox.ButtonRole.AcceptRole): deed
        for caption, deed in answers.items()
    }
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))

    def act() -> None:
        for answer, deed in deeds.items():
            if box.clickedButton() is answer:
                deed()

    box.finished.connect(act)
    box.open()


def _box(parent: QWidget, heading: str, text: str, icon: QMessageBox.Icon) -> QMessageBox:
    box = QMessageBox(parent)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    box.setWindowTitle("NSOM")
    box.setIcon(icon)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    # Not the informative text, which some versions of Qt read as markup whatever the format.
    box.setText(f"{heading}\n\n{text}")
    return box
