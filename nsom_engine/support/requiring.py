"""Refuses a setting that is out of range, by name."""

from numbers import Integral

from nsom_engine.errors import SettingsError


def require_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices)
        raise SettingsError(f"{name} must be one of {listed}; it is {value!r}.")


def require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    if isinstance(value, Integral) and least <= int(value) <= (most or int(value)):
        return
    span = f"from {least} to {most}" if most else f"of {least} or more"
    raise SettingsError(f"{name} must be a whole number {span}; it is {value!r}.")
