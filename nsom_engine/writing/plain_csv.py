"""Text files that we compose ourselves."""

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def guarded(text: str) -> str:
    """With the apostrophe that keeps a spreadsheet from running it as a formula, if it would."""
    return "'" + text if text.startswith(_FORMULA_STARTS) else text


def encoded(text: str) -> bytes:
    """Excel takes a file for UTF-8 only if it starts with the mark, which ASCII can do without."""
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
