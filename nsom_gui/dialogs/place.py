"""Asks where to save a file that comes in several kinds."""

import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from nsom_gui.dialogs.messages import ask


def choose_place(
    window: QWidget,
    title: str,
    path: Path,
    kinds: Mapping[str, str],
    save: Callable[[Path], None],
) -> None:
    """`kinds` names each suffix. `save` gets a name that ends in one, and may replace its file."""
    suffixes = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(window, title, str(path.parent), ";;".join(suffixes))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    # The dialog would not know of a suffix that is added afterwards.
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectNameFilter(f"{kinds[path.suffix]} (*{path.suffix})")
    dialog.selectFile(path.name)

    def on_named(name: str) -> None:
        if Path(name).suffix.lower() not in kinds:
            name += suffixes.get(dialog.selectedNameFilter(), path.suffix)
        chosen = Path(name)
        if os.path.lexists(chosen):
            detail = f"There is already a file called {chosen.name} in {chosen.parent}."
            ask(window, "Replace the file?", detail, {"Replace": partial(save, chosen)})
        else:
            save(chosen)

    dialog.fileSelected.connect(on_named)
    dialog.open()
