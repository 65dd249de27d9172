"""The question that reading asks when a file has two equally good readings."""

from nsom_engine.errors import ReadError


class Ambiguous(ReadError):
    """Read again with the `ReadOptions` field named by `option` set to one of `choices`."""

    def __init__(self, message: str, option: str, choices: tuple[tuple[object, str], ...]) -> None:
        super().__init__(message)
        self.option = option
        self.choices = choices
        """A value and a plain label for each reading."""
