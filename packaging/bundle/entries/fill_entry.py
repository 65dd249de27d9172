"""`nsom-fill`, in the bundle."""

import sys

from nsom_engine.command_line.main import main

sys.exit(main())
