"""The settings that a run heeded, in the window's own words, so that they can be set again."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from nsom_engine.registry import METHODS
from nsom_engine.settings import Role
from nsom_gui.common.words import COVERS, EFFORTS, LAYOUTS, QUANTITIES, ROLES, yes_or_no
from nsom_gui.panels.advanced import advanced_in_words
from nsom_gui.panels.cluster_fields import clusters_in_words
from nsom_gui.panels.column_settings import bounds_in_words
from nsom_gui.panels.gaps_to_fill import kinds_in_words
from nsom_gui.report.subject import Subject


def settings_in_words(subject: Subject) -> Iterator[tuple[str, str]]:
    settings, seed = subject.result.settings, subject.result.draw_seed
    has_time = subject.survey.index.has_time
    method = METHODS[settings.method]
    yield "Method", method.title
    if method.has_effort and not settings.past_only:
        yield "Effort", EFFORTS[settings.effort]
    yield "Fills", "Best estimate" if seed is None else f"Keep risk realistic, seed {seed}"
    yield "Rows", LAYOUTS["panel" if has_time else "table"]
    if has_time:
        yield "Past only", yes_or_no(settings.past_only)
        for kind, is_filled in kinds_in_words(settings).items():
            yield kind, "Filled" if is_filled else "Left blank"
    yield from clusters_in_words(settings, subject.name)
    yield from advanced_in_words(settings)
    yield from _for_columns(subject)


def _for_columns(subject: Subject) -> Iterator[tuple[str, str]]:
    settings = subject.result.settings
    by_caption: dict[str, Mapping[int, str]] = {
        "Role": {at: ROLES[role] for at, role in settings.roles.items() if role != Role.NUMBER},
        "Holds": {at: QUANTITIES[each] for at, each in settings.quantities.items()},
        "Covers": {at: COVERS[months] for at, months in settings.covers.items()},
        "Limits": {
            at: bounds_in_words(ends, subject.sheet.notation(at))
            for at, ends in settings.bounds.items()
        },
    }
    for caption, by_column in by_caption.items():
        names = defaultdict(list)
        for column, words in sorted(by_column.items()):
            names[words].append(subject.name(column))
        for words, alike in names.items():
            yield f"{caption}: {words}", "; ".join(alike)
