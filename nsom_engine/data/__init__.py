"""The data to fill: its rows, its columns, and what each blank is."""
