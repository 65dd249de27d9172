"""Asks where to save a file, and before replacing one."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget

from nsom_gui.dialogs.messages import Deed, ask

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


def write_if_agreed(window: QWidget, paths: Sequence[Path], write: Deed) -> None:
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
