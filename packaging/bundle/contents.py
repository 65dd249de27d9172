"""What goes into the bundle that PyInstaller cannot see, and what stays out that it can."""

import re
from collections.abc import Iterable
from pathlib import Path, PurePath

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]

Entry = tuple[str, str, str]
"""PyInstaller's: the name in the bundle, the source and the kind."""

# pyqtgraph imports these by name, though NSOM draws nothing with OpenGL.
QT_FOR_PYQTGRAPH = ["PySide6.QtOpenGL", "PySide6.QtOpenGLWidgets"]

_ARROW_SERVICES = ("azurefs", "flight", "gcsfs", "hdfs", "s3fs", "substrait")
UNUSED_MODULES = [
    *("PySide6.QtNetwork", "PySide6.QtTest", "PySide6.QtUiTools", "PySide6.QtDBus"),
    *("pyarrow.flight", "pyarrow.substrait", *(f"pyarrow._{each}" for each in _ARROW_SERVICES)),
    *("PIL", "pip", "setuptools", "pkg_resources", "_distutils_hack"),
    *("curses", "readline", "sqlite3", "tkinter"),
    *("numba.np.ufunc.tbbpool", "numba.np.ufunc.omppool"),
]
_UNUSED_FILES = re.compile(
    r"PySide6/(Qt/)?translations/"
    r"|pyarrow/(include|includes|src|tests)/"
    r"|(pyarrow/)?(lib)?(_|arrow_(python_)?)(azure|flight|gcs|s3)"
    r"|sklearn/datasets/"
    r"|.*\.(pxd|pxi|pyx|tp|h|c|cpp|lib)$"
)


def own_modules() -> dict[str, Path]:
    """All of them, since many are imported by name on first use."""
    files = (file for each in ("nsom_engine", "nsom_gui") for file in (ROOT / each).rglob("*.py"))
    return {
        ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): file
        for file in files
        if file.stem != "__main__"
    }


def kept_as_source() -> dict[str, str]:
    """Numba keeps a compiled kernel only if it finds the kernel's source file."""
    marks = re.compile(r"^@(kernel|helper|intrinsic)\b", re.MULTILINE)
    modules = own_modules().items()
    return {name: "py" for name, file in modules if marks.search(file.read_text("utf-8"))}


def resources() -> list[tuple[str, str]]:
    home = ROOT / "resources"
    files = (file for file in home.rglob("*.*") if file.suffix != ".pyc")
    return [(str(file), str("nsom_resources" / file.parent.relative_to(home))) for file in files]


def used(entries: Iterable[Entry]) -> list[Entry]:
    return [entry for entry in entries if not _UNUSED_FILES.match(PurePath(entry[0]).as_posix())]
