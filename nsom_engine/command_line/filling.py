"""Reads one file, fills it, writes the copy and says what happened."""

from argparse import Namespace
from dataclasses import fields, replace
from typing import Any

from nsom_engine import projects, reading, writing
from nsom_engine.command_line.bar import progress_bar
from nsom_engine.command_line.cluster_flags import clusters_from, comparison_lines
from nsom_engine.command_line.column_flags import with_columns
from nsom_engine.command_line.errands import Errand
from nsom_engine.command_line.report import report_lines, revision_lines
from nsom_engine.command_line.risk_lines import risk_lines
from nsom_engine.corrections import applicable
from nsom_engine.errors import NsomError, SettingsError
from nsom_engine.imputing import complete
from nsom_engine.progress import Progress
from nsom_engine.projects import Project
from nsom_engine.reading import ReadOptions
from nsom_engine.settings import Settings
from nsom_engine.writing.atomic import require_writable

_BY_COLUMN = ("quantities", "bounds", "covers", "distrusted", "clusters")


def fill_file(
    errand: Errand,
    arguments: Namespace,
    settings: Settings,
    options: ReadOptions,
    earlier: Project | None,
) -> list[str]:
    """Returns the lines to print."""
    with progress_bar(arguments.quiet) as progress:
        work, compared_lines = _opened(errand, options, earlier, progress)
    sheet = work.sheet
    output = errand.output_for(writing.suggested_path(sheet))
    if not arguments.overwrite and output.exists() and output.samefile(errand.input):
        raise NsomError(f"{output} is the input itself. Add --overwrite to replace it.")
    for path in filter(None, (errand.project, None if arguments.draws else output)):
        require_writable(path)
    settings = replace(settings, **{name: getattr(work.settings, name) for name in _BY_COLUMN})
    settings = with_columns(settings, arguments, sheet, work.settings.roles)
    names = [str(name) for name in sheet.frame.columns]
    settings = replace(settings, clusters=clusters_from(arguments, names, settings.clusters.target))

    best = work.result
    with progress_bar(arguments.quiet) as progress:
        if best is None or best.settings != settings:
            best = complete(sheet.frame, settings, progress, sheet.locked)
        completion = best.corrected(applicable(best.survey, work.corrections))
        if work.keeps_risk:
            completion = completion.drawn(settings.seed, progress)
    with progress_bar(arguments.quiet) as progress:
        compared = comparison_lines(arguments, sheet.frame, settings, progress)
    with progress_bar(arguments.quiet) as progress:
        how = {"clean": arguments.clean, "progress": progress}
        if arguments.draws:
            written = writing.write_draws(sheet, completion, output, arguments.draws, **how)
        else:
            how["overwrite_source"] = arguments.overwrite
            written = writing.write(sheet, completion, output, **how)
        if errand.project:
            done = replace(work, settings=settings, result=best)
            projects.save_project(done, errand.project, progress)
            written.append(errand.project)

    lines = [] if arguments.quiet else [*report_lines(sheet, completion), *compared_lines]
    if arguments.risk:
        lines += risk_lines(sheet, completion.drawn(0) if arguments.draws else completion)
    return lines + compared + [f"Wrote {path}" for path in written if not arguments.quiet]


def _opened(
    errand: Errand, options: ReadOptions, earlier: Project | None, progress: Progress
) -> tuple[Project, list[str]]:
    """Also what there is to say of the file against the earlier project's."""
    if earlier is None:
        sheet = reading.read(errand.input, options, progress)
        return Project(sheet, options, Settings(roles=sheet.roles)), []
    if projects.is_project(errand.input):
        if options != ReadOptions():
            raise SettingsError("A project is read as it was saved. Leave out the reading flags.")
        return earlier, []
    source = reading.Source.open(errand.input, progress)
    carried = projects.carry_over(earlier, source, progress, **_given(options))
    return carried.project, list(revision_lines(carried))


def _given(options: ReadOptions) -> dict[str, Any]:
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return {name: value for name, value in values.items() if value != getattr(ReadOptions(), name)}
