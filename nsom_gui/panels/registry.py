"""The panels below the sheet, and which of them suit the sheet and the method."""

from nsom_engine.registry import METHODS
from nsom_gui.common.words import GROWING
from nsom_gui.document.document import Document

PANELS = {
    "gaps": "&Gaps",
    "series": "&Series",
    "distributions": "Distri&butions",
    "maps": "&Maps",
    "clusters": "&Clusters",
    "validation": "&Validation",
    "risk": "&Risk",
    "model": "My m&odel",
    "checks": "&Things to check",
}


def suitable_panels(document: Document) -> list[str]:
    if not document.has_sheet:
        return []
    survey, settings = document.survey, document.settings
    method, evidence = METHODS[settings.method], document.evidence
    has_returns = any(survey.quantities[each] in GROWING for each in document.numeric_columns)
    suits = {
        "series": survey.index.has_time,
        "maps": bool(evidence and evidence.l_map) or settings.makes_maps,
        "clusters": bool(evidence and evidence.clusters) or method.has_clusters,
        "risk": survey.index.has_time and has_returns,
        "model": len(document.learnable_columns) > 1,
    }
    return [key for key in PANELS if suits.get(key, True)]
