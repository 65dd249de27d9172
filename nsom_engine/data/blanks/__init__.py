"""Which blanks are gaps, and the rules that explain the others."""
