"""Message boxes and file dialogs. Their text is plain, and they answer by calling back."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMessageBox, QPushButton, QWidget

from nsom_gui.common.plain_text import as_caption

Callback = Callable[[], object]

_ROLE = QMessageBox.ButtonRole


def tell(
    parent: QWidget, heading: str, text: str, icon: QMessageBox.Icon = QMessageBox.Icon.Warning
) -> None:
    _box(parent, heading, text, icon).open()


def ask(
    parent: QWidget,
    question: str,
    text: str,
    answers: Mapping[str, Callback],
    icon: QMessageBox.Icon = QMessageBox.Icon.Question,
) -> None:
    """Cancel is offered too. It is the default, so that a stray Enter decides nothing."""
    box = _box(parent, question, text, icon)
    actions_bar = {
        box.addButton(as_caption(words), _ROLE.AcceptRole): answers[words] for words in answers
    }
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    _open(box, actions_bar)


def ask_to_save(
    parent: QWidget, question: str, text: str, save: Callback, discard: Callback
) -> None:
    box = _box(parent, question, text, QMessageBox.Icon.Warning)
    saving = box.addButton("&Save", _ROLE.AcceptRole)
    discarding = box.addButton("&Discard", _ROLE.DestructiveRole)
    box.addButton(QMessageBox.StandardButton.Cancel)
    box.setDefaultButton(saving)
    _open(box, {saving: save, discarding: discard})


def ask_to_recover(
    parent: QWidget, question: str, text: str, recover: Callback, discard: Callback, leave: Callback
) -> None:
    box = _box(parent, question, text, QMessageBox.Icon.Question)
    recovering = box.addButton("&Recover", _ROLE.AcceptRole)
    discarding = box.addButton("&Discard", _ROLE.DestructiveRole)
    box.setEscapeButton(box.addButton("&Not now", _ROLE.RejectRole))
    box.setDefaultButton(recovering)
    _open(box, {recovering: recover, discarding: discard}, leave)


def _open(
    box: QMessageBox,
    actions_bar: Mapping[QPushButton, Callback],
    otherwise: Callback = lambda: None,
) -> None:
    def act() -> None:
        chosen = (
            callback for answer, callback in actions_bar.items() if box.clickedButton() is answer
        )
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


Save = Callable[[Path], None]


def choose_place(
    window: QWidget, title: str, path: Path, kinds: Mapping[str, str], save: Save
) -> None:
    """`kinds` names each suffix. `save` gets a name that ends in one, and may replace its file."""

    def on_named(chosen: Path) -> None:
        write_if_agreed(window, [chosen], partial(save, chosen))

    choose_name(window, title, path, kinds, on_named)


def choose_name(
    window: QWidget,
    title: str,
    path: Path,
    kinds: Mapping[str, str],
    use: Save,
    other_suffixes: Collection[str] = (),
) -> None:
    """The name may be taken. It gets the chosen kind's suffix, unless it has a known one."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    known = {suffix.lower() for suffix in (*kinds, *other_suffixes)}
    dialog = QFileDialog(window, title, str(path.parent), ";;".join(suffixes))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would not know of a suffix that is added afterwards.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectNameFilter(f"{kinds[path.suffix]} (*{path.suffix})")
    dialog.selectFile(path.name)

    def on_named(name: str) -> None:
        if Path(name).suffix.lower() not in known:
            name += suffixes.get(dialog.selectedNameFilter(), path.suffix)
        use(Path(name))

    dialog.fileSelected.connect(on_named)
    dialog.open()


def write_if_agreed(window: QWidget, paths: Sequence[Path], write: Callback) -> None:
    """Asks first if any of the files, which share a folder, is there already."""
    from nsom_engine.support.wording import listed

    if taken := [each.name for each in paths if os.path.lexists(each)]:
        question = "Replace the files?" if len(taken) > 1 else "Replace the file?"
        ask(
            window,
            question,
            f"{paths[0].parent} already holds {listed(taken)}.",
            {"Replace": write},
        )
    else:
        write()
