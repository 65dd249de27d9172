"""NSOM's engine: read a sheet, fill its gaps and write it back. It never imports Qt."""

from typing import TYPE_CHECKING

from nsom_engine.support.lazy import loaded_on_use

__version__ = "0.1.0"
__all__ = [
    "ClusterSettings",
    "Completion",
    "Imputer",
    "MapSettings",
    "NsomError",
    "Settings",
    "impute",
    "read",
    "som",
    "write",
]

if TYPE_CHECKING:
    from nsom_engine import som
    from nsom_engine.cluster_settings import ClusterSettings
    from nsom_engine.imputation.imputer import Imputer
    from nsom_engine.imputation.pipeline import impute
    from nsom_engine.reading import read
    from nsom_engine.results.completion import Completion
    from nsom_engine.settings import MapSettings, Settings
    from nsom_engine.support.errors import NsomError
    from nsom_engine.writing import write

# Loaded on first use, so that the window and `--help` do not wait for pandas and numba.
_HOMES = {
    "ClusterSettings": "cluster_settings",
    "Completion": "results.completion",
    "Imputer": "imputation.imputer",
    "MapSettings": "settings",
    "NsomError": "support.errors",
    "Settings": "settings",
    "impute": "imputation.pipeline",
    "read": "reading",
    "som": "som",
    "write": "writing",
}
__getattr__ = loaded_on_use(__name__, _HOMES)
