"""Errors whose message is written for the user: what happened, where, and what to do."""

from numbers import Integral


class NsomError(Exception):
    """Something that the user can put right. Any other exception is a fault in NSOM."""


class SettingsError(NsomError, ValueError):
    """A setting has a value that cannot be used."""


class ReadError(NsomError):
    """A file cannot be read as a table."""


class WriteError(NsomError):
    """A file cannot be written. Nothing on disk has changed."""


class ReadsDifferently(WriteError):
    """The table in a project is not what today's reader makes of the project's source."""


class TooLarge(NsomError):
    """The work would need more memory than there is."""


class ProjectError(NsomError):
    """A project file is damaged, or is from a later version."""


class Cancelled(Exception):
    """The user stopped the work."""


def require_choice(name: str, value: object, choices: tuple[object, ...]) -> None:
    if value not in choices:
        listed = ", ".join(str(choice) for choice in choices)
        raise SettingsError(f"{name} must be one of {listed}; it is {value!r}.")


def require_whole(name: str, value: object, least: int, most: int | None = None) -> None:
    if isinstance(value, Integral) and least <= int(value) <= (most or int(value)):
        return
    span = f"from {least} to {most}" if most else f"of {least} or more"
    raise SettingsError(f"{name} must be a whole number {span}; it is {value!r}.")
