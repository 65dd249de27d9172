"""Icons and example sheets, installed as `nsom_resources`."""
