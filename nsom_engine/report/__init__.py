"""The report on a result, and the words and data that the window's plots share with it.

A section is a function from a `Context` to `blocks`, listed in `writer.SECTIONS`. Light to import.
"""

from typing import TYPE_CHECKING

from nsom_engine.support.lazy import loaded_on_use

__all__ = ["build_report", "is_own_report", "require_report_path", "write_report"]

if TYPE_CHECKING:
    from nsom_engine.report.writer import (
        build_report,
        is_own_report,
        require_report_path,
        write_report,
    )

__getattr__ = loaded_on_use(__name__, dict.fromkeys(__all__, "writer"))
