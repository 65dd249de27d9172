"""What NSOM remembers between launches."""

from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings

_MOST_RECENT_FILES = 8


class Preferences:
    def __init__(self, folder: Path) -> None:
        self._store = QSettings(str(folder / "nsom.ini"), QSettings.Format.IniFormat)

    def text(self, key: str, default: str = "") -> str:
        value = self._store.value(key)
        return value if isinstance(value, str) else default

    def state(self, key: str) -> QByteArray:
        value = self._store.value(key)
        return value if isinstance(value, QByteArray) else QByteArray()

    def remember(self, key: str, value: str | QByteArray | list[str]) -> None:
        self._store.setValue(key, value)
        self._store.sync()

    @property
    def recent_files(self) -> list[Path]:
        # An INI file gives a list of one back as plain text.
        stored = self._store.value("recent")
        names = stored if isinstance(stored, list) else [stored]
        return [Path(name) for name in names if name and isinstance(name, str)]

    def add_recent_file(self, path: Path) -> None:
        paths = dict.fromkeys([path.absolute(), *self.recent_files])
        self.remember("recent", [str(path) for path in paths][:_MOST_RECENT_FILES])

    def clear_recent_files(self) -> None:
        self.remember("recent", [])

    @property
    def folder(self) -> Path:
        """Where the user last worked."""
        recent = self.recent_files
        return recent[0].parent if recent else Path.home()
