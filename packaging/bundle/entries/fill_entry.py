"""`nsom-fill`, in the bundle."""

import sys

from nsom_engine.cli.main import main

sys.exit(main())
