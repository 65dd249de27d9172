"""Errors whose message is written for the user: what happened, where, and what to do."""


class NsomError(Exception):
    """Something that the user can put right. Any other exception is a fault in NSOM."""


class SettingsError(NsomError, ValueError):
    """A setting has a value that cannot be used."""


class ReadError(NsomError):
    """A file cannot be read as a table."""


class WriteError(NsomError):
    """A file cannot be written. Nothing on disk has changed."""


class TooLarge(NsomError):
    """The work would need more memory than there is."""


class ProjectError(NsomError):
    """A project file is damaged, or is from a later version."""


class Cancelled(Exception):
    """The user stopped the work."""
