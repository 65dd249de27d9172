# PyInstaller's recipe, for Linux, Windows and macOS. make.py runs it.

import sys
from pathlib import Path

sys.path.insert(0, SPECPATH)

import contents
import icon_files
from notices import NOTICES, notices_for

from nsom_engine import __version__
from nsom_engine.projects import SUFFIX

ENTRIES, WORK = contents.HERE / "entries", Path(workpath)
IDENTIFIER = "invalid.nsom"  # macOS wants a reversed domain, and NSOM has none

icons = {"win32": WORK / "nsom.ico", "darwin": WORK / "nsom.icns"}
icon_files.write_ico(icons["win32"])
icon_files.write_icns(icons["darwin"])
icon = str(icons[sys.platform]) if sys.platform in icons else None

found = Analysis(
    [str(ENTRIES / "window_entry.py"), str(ENTRIES / "fill_entry.py")],
    pathex=[str(contents.ROOT), str(ENTRIES)],
    hiddenimports=[*contents.own_modules(), *contents.QT_FOR_PYQTGRAPH, "kernel_cache"],
    excludes=contents.UNUSED_MODULES,
    datas=contents.resources(),
    hookspath=[str(contents.HERE / "hooks")],
    runtime_hooks=[str(ENTRIES / "before_either.py")],
    module_collection_mode=contents.kept_as_source(),
)
# Copies of these would clash with the graphics drivers, fonts and themes of another machine.
found.exclude_system_libraries()
binaries, datas = contents.used(found.binaries), contents.used(found.datas)
modules = PYZ(found.pure)

everything = (*found.scripts, *found.pure, *binaries, *datas)
sources = [source for _, source, kind in everything if kind != "SYMLINK" and source != "-"]
(WORK / NOTICES).write_text(notices_for(sources), "utf-8")
datas.append((NOTICES, str(WORK / NOTICES), "DATA"))


def program(name, without, **options):
    scripts = [script for script in found.scripts if script[0] not in without]
    return EXE(modules, scripts, name=name, icon=icon, exclude_binaries=True, upx=False, **options)


folder = COLLECT(
    # Emulation is how a file that was opened in the Finder reaches the arguments.
    program("nsom", {"fill_entry"}, console=False, argv_emulation=sys.platform == "darwin"),
    program("nsom-fill", {"window_entry", "pyi_rth_pyside6"}, console=True),
    binaries,
    datas,
    name="nsom",
    upx=False,
)

if sys.platform == "darwin":
    project_type = f"{IDENTIFIER}.project"
    BUNDLE(
        folder,
        name="NSOM.app",
        icon=icon,
        version=__version__,
        bundle_identifier=IDENTIFIER,
        info_plist={
            "CFBundleExecutable": "nsom",
            "LSBackgroundOnly": False,
            "NSHighResolutionCapable": True,
            "CFBundleDocumentTypes": [
                {
                    "CFBundleTypeName": "NSOM project",
                    "CFBundleTypeRole": "Editor",
                    "LSHandlerRank": "Owner",
                    "LSItemContentTypes": [project_type],
                }
            ],
            "UTExportedTypeDeclarations": [
                {
                    "UTTypeIdentifier": project_type,
                    "UTTypeDescription": "NSOM project",
                    "UTTypeConformsTo": ["public.data"],
                    "UTTypeIconFile": "nsom.icns",
                    "UTTypeTagSpecification": {"public.filename-extension": [SUFFIX[1:]]},
                }
            ],
        },
    )
