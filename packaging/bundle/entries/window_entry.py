"""`nsom`, in the bundle."""

import os
import sys

from nsom_gui.start import main

# The bundle's libraries are found by now. A file manager that NSOM starts must not find them.
if sys.platform == "linux":
    os.environ.pop("LD_LIBRARY_PATH", None)
    if users_own := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
        os.environ["LD_LIBRARY_PATH"] = users_own
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)

sys.exit(main())
