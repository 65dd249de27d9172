"""From a `Sheet` and its `Completion` to a file in which only the gaps have changed."""

from nsom_engine.writing.clean_table import as_clipboard_text
from nsom_engine.writing.exporting import (
    SourceOverwrite,
    draw_paths,
    suggested_path,
    write,
    write_draws,
)

__all__ = [
    "SourceOverwrite",
    "as_clipboard_text",
    "draw_paths",
    "suggested_path",
    "write",
    "write_draws",
]
