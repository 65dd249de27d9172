"""Everything that a piece of work consists of. Light to import."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from nsom_engine.reading import ReadOptions, Sheet
    from nsom_engine.results.completion import Completion
    from nsom_engine.results.corrections import Corrections
    from nsom_engine.settings import Settings


@dataclass(frozen=True)
class Project:
    sheet: Sheet
    options: ReadOptions
    """What the user chose. The sheet's own options also hold what was guessed."""
    settings: Settings
    corrections: Corrections = field(default_factory=dict)
    result: Completion | None = None
    """The best estimate, uncorrected. It is out of date if its settings are not `settings`."""
    keeps_risk: bool = False
    """Whether the user works with the draw of the settings' seed, not with the best estimate."""
