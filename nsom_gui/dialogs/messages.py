"""Message boxes. Their text is plain, and they answer by calling back."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox, QPushButton, QWidget

from nsom_gui.common.plain_text import as_caption

Deed = Callable[[], object]

_ROLE = QMessageBox.ButtonRole


def tell(
    parent: QWidget, heading: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> None:
    _box(parent, heading, text, icon).open()


def ask(
    parent: QWidget,
    question: str,
    text: str,
    answers: Mapping[str, Deed],
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> None:
    """Cancel is offered too. It is the default, so that a stray Enter decides nothing."""
    box = _box(parent, question, text, icon)
    deeds = {
        box.addButton(as_caption(words), _ROLE.AcceptRole): answers[words] for words in answers
    }
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    _open(box, deeds)


def ask_to_save(parent: QWidget, question: str, text: str, save: Deed, discard: Deed) -> None:
    box = _box(parent, question, text, QMessageBox.Icon.Warning)
    saving = box.addButton("&Save", _ROLE.AcceptRole)
    discarding = box.addButton("&Discard", _ROLE.DestructiveRole)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(saving)
    _open(box, {saving: save, discarding: discard})


def ask_to_recover(
    parent: QWidget, question: str, text: str, recover: Deed, discard: Deed, leave: Deed
) -> None:
    box = _box(parent, question, text, QMessageBox.Icon.Question)
    recovering = box.addButton("&Recover", _ROLE.AcceptRole)
    discarding = box.addButton("&Discard", _ROLE.DestructiveRole)
    box.setEscapeButton(box.addButton("&Not now", _ROLE.RejectRole))
    box.setDefaultButton(recovering)
    _open(box, {recovering: recover, discarding: discard}, leave)


def _open(
    box: QMessageBox, deeds: Mapping[QPushButton, Deed], otherwise: Deed = lambda: None
) -> None:
    def act() -> None:
        chosen = (deed for answer, deed in deeds.items() if box.clickedButton() is answer)
        next(chosen, otherwise)()

    box.finished.connect(act, Qt.ConnectionType.SingleShotConnection)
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
