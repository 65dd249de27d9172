"""What to tell a user whose system cannot run Qt. It must work without Qt."""

import ctypes
import os
import sys
from collections.abc import Iterable, Mapping

_DEBIAN_PACKAGES = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libdbus-1.so.3": "libdbus-1-3",
    "libfontconfig.so.1": "libfontconfig1",
    "libxkbcommon.so.0": "libxkbcommon0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
    "libX11-xcb.so.1": "libx11-xcb1",
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-sync.so.1": "libxcb-sync1",
    "libxcb-xfixes.so.0": "libxcb-xfixes0",
}
_WITHOUT_A_WINDOW = "To fill a sheet without a window: nsom-fill INPUT -o OUTPUT"


def import_advice(error: ImportError) -> str:
    named = [library for library in _DEBIAN_PACKAGES if library in str(error)]
    return _advice(f"NSOM cannot load Qt, which draws its window: {error}", named)


def platform_advice(complaints: Iterable[str], environment: Mapping[str, str] = os.environ) -> str:
    """For when Qt loads but cannot reach a screen. `complaints` are Qt's own messages."""
    if _uses_x11_or_wayland() and not any(map(environment.get, ("DISPLAY", "WAYLAND_DISPLAY"))):
        return _advice(
            "NSOM cannot open its window because there is no display: neither DISPLAY nor "
            "WAYLAND_DISPLAY is set. Start it from a desktop, or connect with ssh -X."
        )
    return _advice("\n  ".join(("NSOM cannot open its window. Qt says:", *complaints)))


def _advice(cause: str, known_absent: Iterable[str] = ()) -> str:
    absent = {*known_absent, *_absent_libraries()}
    packages = " ".join(name for library, name in _DEBIAN_PACKAGES.items() if library in absent)
    install = packages and (
        "System libraries that Qt needs are absent. On Debian or Ubuntu, install them with:\n"
        f"  sudo apt install {packages}"
    )
    return "\n\n".join(filter(None, (cause, install, _WITHOUT_A_WINDOW)))


def _uses_x11_or_wayland() -> bool:
    return sys.platform not in ("win32", "darwin")


def _absent_libraries() -> list[str]:
    if not _uses_x11_or_wayland():
        return []
    absent = []
    for library in _DEBIAN_PACKAGES:
        try:
            ctypes.CDLL(library)
        except OSError:
            absent.append(library)
    return absent
