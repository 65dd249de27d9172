import sys

from nsom_gui.start import main

sys.exit(main())
