"""Lets a package offer names whose modules, with pandas or numba, load only on first use."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def loaded_on_use(package: str, homes: dict[str, str]) -> Callable[[str], Any]:
    """A `__getattr__` for `package`. `homes` gives the module of each name."""

    def find(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        home = import_module(f"{package}.{homes[name]}")
        return home if homes[name] == name else getattr(home, name)

    return find
