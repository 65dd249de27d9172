"""Nested SOM+: several estimates built on the maps, blended by weights learnt on the sheet."""
