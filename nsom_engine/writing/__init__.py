"""From a `Sheet` and its `Completion` to a file in which only the gaps have changed."""

from typing import TYPE_CHECKING

from nsom_engine.support.lazy import loaded_on_use

__all__ = [
    "SourceOverwrite",
    "as_clipboard_text",
    "draw_paths",
    "suggested_path",
    "write",
    "write_draws",
]

if TYPE_CHECKING:
    from nsom_engine.writing.clean_table import as_clipboard_text
    from nsom_engine.writing.exporting import (
        SourceOverwrite,
        draw_paths,
        suggested_path,
        write,
        write_draws,
    )

_HOMES = dict.fromkeys(__all__, "exporting") | {"as_clipboard_text": "clean_table"}
__getattr__ = loaded_on_use(__name__, _HOMES)
