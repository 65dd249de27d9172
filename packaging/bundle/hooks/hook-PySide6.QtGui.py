"""Takes the place of PyInstaller's hook, which brings every plugin and the libraries of each."""

from pathlib import Path

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_PLUGINS = {
    # Screens
    *("qcocoa", "qwindows", "qxcb", "qwayland", "qoffscreen"),
    *("xdg-shell", "adwaita", "bradient"),
    # A Linux desktop's file dialogs, colour scheme and ways of typing
    *("qgtk3", "qxdgdesktopportal"),
    *("composeplatforminputcontextplugin", "ibusplatforminputcontextplugin"),
    # Icons, and pictures within a PDF
    *("qsvg", "qsvgicon", "qjpeg"),
}

hiddenimports, _found, datas = add_qt6_dependencies(__file__)
binaries = [
    (source, folder)
    for source, folder in _found
    if "plugins" not in Path(folder).parts or Path(source).stem.removeprefix("lib") in _PLUGINS
]
