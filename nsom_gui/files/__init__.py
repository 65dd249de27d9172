"""Opening, exporting, saving and recovering."""
