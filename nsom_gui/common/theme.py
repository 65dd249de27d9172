"""Light and dark, after Okabe and Ito's hues, and the icons in the theme's ink."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import cast

from PySide6.QtCore import QByteArray, QObject, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPalette, QPixmap
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtWidgets import QApplication

APPEARANCES = {"system": "Light or dark like the s&ystem", "light": "&Light", "dark": "&Dark"}


@dataclass(frozen=True)
class Colours:
    name: str
    window: str
    base: str
    button: str
    text: str
    muted: str
    line: str
    accent: str
    on_accent: str
    blue: str
    orange: str
    green: str
    purple: str
    red: str
    sky: str

    @property
    def series(self) -> tuple[str, ...]:
        return self.blue, self.orange, self.green, self.purple, self.sky, self.red

    def tint(self, colour: str, strength: float) -> QColor:
        """`colour` washed out toward the background of sheets and plots."""
        ground, ink = QColor(self.base), QColor(colour)
        return QColor.fromRgbF(
            ground.redF() + strength * (ink.redF() - ground.redF()),
            ground.greenF() + strength * (ink.greenF() - ground.greenF()),
            ground.blueF() + strength * (ink.blueF() - ground.blueF()),
        )


LIGHT = Colours(
    name="light",
    window="#f3f4f6",
    base="#ffffff",
    button="#fafbfc",
    text="#1b2128",
    muted="#5a6470",
    line="#d6dae0",
    accent="#0069aa",
    on_accent="#ffffff",
    blue="#0072b2",
    orange="#d98e00",
    green="#009e73",
    purple="#b8578f",
    red="#d55e00",
    sky="#3fa5de",
)
DARK = Colours(
    name="dark",
    window="#24282e",
    base="#191c21",
    button="#292e35",
    text="#e6e9ed",
    muted="#a0a9b4",
    line="#3b424b",
    accent="#56b4e9",
    on_accent="#0c1116",
    blue="#56b4e9",
    orange="#e69f00",
    green="#1fbf92",
    purple="#dd8fba",
    red="#f07a2a",
    sky="#f0e442",
)


class Theme(QObject):
    changed = Signal()

    def __init__(self, application: QApplication) -> None:
        super().__init__(application)
        self._application = application
        self._appearance = "system"
        self._started_dark = application.palette().window().color().lightnessF() < 0.5
        self.colours = LIGHT
        # The native styles of Windows and macOS ignore parts of a palette.
        application.setStyle("Fusion")
        application.styleHints().colorSchemeChanged.connect(self._follow_system)
        self._apply(self._wanted(application.styleHints().colorScheme()))

    def choose(self, appearance: str) -> None:
        self._appearance = appearance
        self._follow_system(self._application.styleHints().colorScheme())

    def _follow_system(self, scheme: Qt.ColorScheme) -> None:
        if (colours := self._wanted(scheme)) is not self.colours:
            self._apply(colours)

    def _wanted(self, scheme: Qt.ColorScheme) -> Colours:
        if self._appearance in ("light", "dark"):
            return DARK if self._appearance == "dark" else LIGHT
        if scheme == Qt.ColorScheme.Unknown:
            return DARK if self._started_dark else LIGHT
        return DARK if scheme == Qt.ColorScheme.Dark else LIGHT

    def _apply(self, colours: Colours) -> None:
        self.colours = colours
        self._application.setPalette(_palette(colours))
        self._application.setStyleSheet(_style_sheet(colours))
        self.changed.emit()


@cache
def theme() -> Theme:
    return Theme(cast("QApplication", QApplication.instance()))


def _palette(colours: Colours) -> QPalette:
    palette = QPalette(QColor(colours.button), QColor(colours.window))
    role = QPalette.ColorRole
    inks = (role.WindowText, role.Text, role.ButtonText, role.ToolTipText)
    for colour, roles in (
        (colours.text, inks),
        (colours.base, (role.Base, role.ToolTipBase)),
        (colours.window, (role.AlternateBase,)),
        (colours.accent, (role.Highlight, role.Accent, role.Link)),
        (colours.on_accent, (role.HighlightedText,)),
        (colours.muted, (role.PlaceholderText,)),
    ):
        for each in roles:
            palette.setColor(each, QColor(colour))
    for each in inks:
        palette.setColor(QPalette.ColorGroup.Disabled, each, colours.tint(colours.muted, 0.65))
    return palette


def _style_sheet(colours: Colours) -> str:
    wash = colours.tint(colours.accent, 0.14).name()
    faint = colours.tint(colours.muted, 0.65).name()
    # Fusion's own tick box cannot be seen on a dark ground.
    tick = Path(str(files("nsom_resources")), "icons", f"tick-{colours.name}.svg")
    return f"""
        QToolTip {{ color: {colours.text}; background: {colours.base};
            border: 1px solid {faint}; padding: 3px; }}
        QToolBar {{ border: none; border-bottom: 1px solid {colours.line};
            background: {colours.window}; padding: 2px 6px; spacing: 4px; }}
        QMenu {{ background: {colours.base}; border: 1px solid {faint}; }}
        QMenu::item:selected {{ color: {colours.on_accent}; background: {colours.accent}; }}
        QMenu::item:disabled {{ color: {faint}; background: transparent; }}
        QMenu::separator {{ height: 1px; margin: 3px 6px; background: {colours.line}; }}
        QStatusBar {{ border-top: 1px solid {colours.line}; }}
        QStatusBar::item {{ border: none; }}
        QSplitter::handle {{ background: {colours.line}; }}
        QLabel[look="muted"] {{ color: {colours.muted}; }}
        QLabel[look="problem"] {{ color: {colours.red}; }}
        QFrame[look="paper"] {{ background: {colours.base}; }}
        QFrame[look="note"] {{ background: {wash}; }}
        QFrame[look="done"] {{ background: {colours.tint(colours.green, 0.16).name()}; }}
        QFrame[look="caution"] {{ background: {colours.tint(colours.orange, 0.2).name()}; }}
        QFrame[look="drop"] {{ background: {colours.base};
            border: 2px dashed {faint}; border-radius: 12px; }}
        QFrame[look="dropping"] {{ background: {wash};
            border: 2px solid {colours.accent}; border-radius: 12px; }}
        QPushButton[look="primary"] {{ color: {colours.on_accent}; background: {colours.accent};
            border: 2px solid {colours.accent}; border-radius: 5px; padding: 6px 18px;
            font-weight: bold; outline: none; }}
        QPushButton[look="primary"]:hover, QPushButton[look="primary"]:pressed {{
            background: {colours.tint(colours.accent, 0.85).name()}; }}
        QPushButton[look="primary"]:focus {{ border-color: {colours.text}; }}
        QPushButton[look="primary"]:disabled {{ color: {colours.muted};
            background: {colours.line}; border-color: {colours.line}; }}
        QPushButton[look="link"] {{ color: {colours.accent}; background: transparent;
            border: 1px solid transparent; border-radius: 4px; padding: 2px 6px;
            text-align: left; outline: none; }}
        QPushButton[look="link"]:hover {{ background: {wash}; }}
        QPushButton[look="link"]:focus {{ border-color: {colours.accent}; }}
        QPushButton[look="link"]:disabled {{ color: {faint}; }}
        QPushButton[look="choice"] {{ background: transparent; padding: 3px 10px;
            border: 1px solid {colours.line}; border-radius: 4px; outline: none; }}
        QPushButton[look="choice"]:hover {{ border-color: {faint}; }}
        QPushButton[look="choice"]:checked {{ background: {wash};
            border-color: {colours.accent}; }}
        QPushButton[look="choice"]:focus {{ border-color: {colours.text}; }}
        QPushButton[look="choice"]:disabled {{ color: {faint}; }}
        QPushButton[look="flat"] {{ background: transparent; padding: 2px 6px; outline: none;
            border: 1px solid transparent; border-radius: 4px; }}
        QPushButton[look="flat"]:hover {{ background: {wash}; }}
        QPushButton[look="flat"]:focus {{ border-color: {colours.accent}; }}
        QToolButton[look="section"] {{ border: 1px solid transparent; border-radius: 4px; }}
        QToolButton[look="section"]:focus {{ border-color: {colours.accent}; }}
        QCheckBox::indicator {{ width: 12px; height: 12px; background: {colours.base};
            border: 1px solid {colours.muted}; border-radius: 3px; }}
        QCheckBox::indicator:checked {{ background: {colours.accent};
            border-color: {colours.accent}; image: url("{tick.as_posix()}"); }}
        QCheckBox::indicator:disabled {{ border-color: {colours.line}; }}
        QCheckBox::indicator:checked:disabled {{ background: {faint}; border-color: {faint}; }}
        QCheckBox[look="fixed"]:disabled {{ color: {colours.text}; }}
        QLineEdit {{ background: {colours.base}; border: 1px solid {faint};
            border-radius: 3px; padding: 2px 1px; }}
        QLineEdit:focus {{ border-color: {colours.accent}; }}
        QLineEdit:disabled {{ background: {colours.window}; border-color: {colours.line}; }}
        QAbstractSpinBox QLineEdit, QComboBox QLineEdit {{ border: none; padding: 0; }}
        QTableView QLineEdit {{ border-radius: 0; padding: 0; }}
        QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
        QComboBox {{ combobox-popup: 0; }}
        QComboBox QAbstractItemView::item {{ min-height: 1.5em; }}
        QTableView {{ gridline-color: {colours.tint(colours.line, 0.7).name()}; }}
        QHeaderView::section {{ background: {colours.window}; color: {colours.muted};
            border: none; border-bottom: 1px solid {colours.line}; padding: 3px 6px; }}
        QTableView[look="figures"]::item {{ padding: 0 3px; border: none; }}
        QTableView[look="figures"]::item:selected {{ color: {colours.text};
            background: {colours.tint(colours.accent, 0.24).name()}; }}
        QTableCornerButton::section {{ background: {colours.window}; border: none;
            border-right: 1px solid {colours.line}; border-bottom: 1px solid {colours.line}; }}
        QTabWidget::pane {{ border: none; border-top: 1px solid {colours.line}; }}
        QTabBar::tab {{ color: {colours.muted}; padding: 5px 16px; background: transparent;
            border: none; border-bottom: 3px solid transparent; }}
        QTabBar::tab:hover {{ color: {colours.text}; }}
        QTabBar::tab:selected {{ color: {colours.text}; border-bottom-color: {colours.accent}; }}
    """


def icon(name: str) -> QIcon:
    colours = theme().colours
    made = QIcon()
    faint = colours.tint(colours.muted, 0.65).name()
    for mode, ink in ((QIcon.Mode.Normal, colours.text), (QIcon.Mode.Disabled, faint)):
        for size in (18, 36, 54):
            made.addPixmap(_rendered(name, size, ink), mode)
    return made


def application_icon() -> QIcon:
    made = QIcon()
    # The nine cells would blur at the size of a title bar.
    made.addPixmap(_rendered("nsom-small", 16))
    for size in (24, 32, 48, 64, 128, 256):
        made.addPixmap(_rendered("nsom", size))
    return made


def _rendered(name: str, size: int, ink: str = "black") -> QPixmap:
    drawing = files("nsom_resources").joinpath("icons", f"{name}.svg").read_text("utf-8")
    pixmap = QPixmap(size, size)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        QSvgRenderer(QByteArray(drawing.replace("currentColor", ink).encode())).render(painter)
    return pixmap
