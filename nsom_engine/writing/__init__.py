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
    from nsom_engine.writing.exporting import write, write_draws
    from nsom_engine.writing.targets import SourceOverwrite, draw_paths, suggested_path

_HOMES = {
    "SourceOverwrite": "targets",
    "as_clipboard_text": "clean_table",
    "draw_paths": "targets",
    "suggested_path": "targets",
    "write": "exporting",
    "write_draws": "exporting",
}
__getattr__ = loaded_on_use(__name__, _HOMES)
