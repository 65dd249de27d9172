"""Qt and pyqtgraph read markup in most text. A user's text passes through here to stay text."""

from html import escape


def as_html(text: str) -> str:
    return escape(text).replace("\n", "<br>")


def as_tooltip(text: str) -> str:
    # Declaring it rich text also makes Qt wrap a long tooltip. A short one reads better whole.
    wrapping = "pre" if max(map(len, text.split("\n"))) <= 70 else "pre-wrap"
    return f'<qt><p style="white-space:{wrapping}">{as_html(text)}</p></qt>' if text else ""


def as_caption(text: str) -> str:
    """For menus, buttons and tabs, where & would mark a shortcut."""
    return one_line(text).replace("&", "&&")


def as_window_title(text: str) -> str:
    return one_line(text).replace("[*]", "[*][*]")


def one_line(text: str) -> str:
    return " ".join(text.split())
