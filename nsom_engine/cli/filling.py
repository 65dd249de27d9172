"""Reads one file, fills it, writes the copy and says what happened."""

import gc
import os
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from nsom_engine import projects, reading, writing
from nsom_engine.cli.batch import Errand
from nsom_engine.cli.cluster_flags import comparison_lines
from nsom_engine.cli.fill_flags import with_flags
from nsom_engine.cli.progress_bar import progress_bar
from nsom_engine.cli.replacing import require_free, require_no_edits_lost
from nsom_engine.cli.summary import report_lines, revision_lines, risk_lines, streamed_lines
from nsom_engine.projects import Project
from nsom_engine.reading import ReadOptions, Sheet
from nsom_engine.reading.file_names import stem_of
from nsom_engine.registry import METHODS
from nsom_engine.settings import Settings
from nsom_engine.streaming import LongFile, is_long_text, needs_streaming, stream
from nsom_engine.support.errors import SettingsError, TooLarge, WriteError
from nsom_engine.support.progress import Progress
from nsom_engine.writing.atomic import require_writable

_NEED_ALL_ROWS = (
    *("project", "report", "clean", "draws", "risk", "distrust", "compare", "share_hidden"),
)


def fill_file(
    errand: Errand,
    arguments: Namespace,
    settings: Settings,
    options: ReadOptions,
    earlier: Project | None,
) -> list[str]:
    """Returns the lines to print."""
    if not (_can_stream(arguments, settings, earlier) and is_long_text(errand.input)):
        return _fill_whole(errand, arguments, settings, options, earlier)
    if not needs_streaming(errand.input):
        with suppress(TooLarge):
            return _fill_whole(errand, arguments, settings, options, earlier)
        gc.collect()  # the sheet that was read
    return _stream_file(errand, arguments, settings, options)


def _fill_whole(
    errand: Errand,
    arguments: Namespace,
    settings: Settings,
    options: ReadOptions,
    earlier: Project | None,
) -> list[str]:
    with progress_bar(arguments.quiet) as progress:
        work, compared_lines = _opened(errand, arguments, options, earlier, progress)
    sheet = work.sheet
    output = _output(errand, arguments, sheet, earlier)
    for path in filter(None, (errand.project, None if arguments.draws else output)):
        require_writable(path)
    report = _report(output, arguments, sheet)
    work = with_flags(work, settings, arguments)
    if errand.project and not arguments.overwrite:
        require_no_edits_lost(errand.project, work, Progress())

    with progress_bar(arguments.quiet) as progress:
        work = work.filled(progress)
        completion = work.completion(progress)
    with progress_bar(arguments.quiet) as progress:
        compared = comparison_lines(arguments, sheet.frame, work.settings, progress)
    with progress_bar(arguments.quiet) as progress:
        how = {"clean": arguments.clean, "progress": progress}
        if arguments.draws:
            written = writing.write_draws(sheet, completion, output, arguments.draws, **how)
        else:
            how["overwrite_source"] = arguments.overwrite
            written = writing.write(sheet, completion, output, **how)
        if report:
            from nsom_engine.report import write_report

            write_report(work, report, progress)
            written.append(report)
        if errand.project:
            projects.save_project(work, errand.project, progress)
            written.append(errand.project)

    lines = [] if arguments.quiet else [*report_lines(sheet, completion), *compared_lines]
    if arguments.risk:
        lines += risk_lines(sheet, completion.drawn(0) if arguments.draws else completion)
    wrote = [f"Wrote {path}" for path in written if not arguments.quiet]
    return [*lines, *compared, *wrote, *written.notes]


def _can_stream(arguments: Namespace, settings: Settings, earlier: Project | None) -> bool:
    has_all_it_needs = not (earlier or any(getattr(arguments, flag) for flag in _NEED_ALL_ROWS))
    return METHODS[settings.method].has_clusters and has_all_it_needs


def _stream_file(
    errand: Errand, arguments: Namespace, settings: Settings, options: ReadOptions
) -> list[str]:
    with progress_bar(arguments.quiet) as progress:
        file = LongFile(errand.input, options, settings.seed, progress)
        settings = with_flags(Project.new(file.sample), settings, arguments).settings
        output = _output(errand, arguments, file.sample)
        streamed = stream(file, settings, output, arguments.overwrite, progress)
    return [] if arguments.quiet else list(streamed_lines(file.sample, streamed))


def _output(
    errand: Errand, arguments: Namespace, sheet: Sheet, stored: Project | None = None
) -> Path:
    output = errand.output_for(writing.suggested_path(sheet))
    if not arguments.overwrite:
        exports = writing.draw_paths(output, arguments.draws) if arguments.draws else [output]
        require_free(sheet, exports, arguments.clean, stored)
    return output


def _report(output: Path, arguments: Namespace, sheet: Sheet) -> Path | None:
    if not arguments.report:
        return None
    path: Path = arguments.report
    if path.is_dir():
        path /= stem_of(output) + ".html"
    elif arguments.input.is_dir():
        raise SettingsError(f"For a folder of sheets, --report takes a folder; {path} is none.")
    from nsom_engine.report import is_own_report, require_report_path

    require_report_path(path, sheet.source)
    if os.path.lexists(path) and not (arguments.overwrite or is_own_report(path)):
        raise WriteError(
            f"{path} is not a report of NSOM’s, or has been changed since. Choose another name, "
            "or add --overwrite to replace it."
        )
    return path


def _opened(
    errand: Errand,
    arguments: Namespace,
    options: ReadOptions,
    earlier: Project | None,
    progress: Progress,
) -> tuple[Project, list[str]]:
    """Also what there is to say of the file against the earlier project's."""
    if earlier is None:
        sheet = reading.read(errand.input, options, progress)
        return Project.new(sheet, options), []
    if projects.is_project(errand.input):
        if arguments.read_again:
            options = replace(earlier.read_options, **_given(options))
            sheet = reading.read_source(earlier.sheet.source, options, progress)
            again = earlier.read_again(sheet, options)
            lost = len(earlier.edited) - len(again.edited)
            return again, [f"Edited cells that are not in this reading: {lost:,}."] * bool(lost)
        if options != ReadOptions():
            raise SettingsError(
                "A project is read as it was saved. Leave out the reading flags, or add "
                "--read-again."
            )
        return earlier, []
    source = reading.Source.open(errand.input, progress)
    carried = projects.carry_over(earlier, source, progress, **_given(options))
    return carried.project, list(revision_lines(carried))


def _given(options: ReadOptions) -> dict[str, Any]:
    values = {field.name: getattr(options, field.name) for field in fields(options)}
    return {name: value for name, value in values.items() if value != getattr(ReadOptions(), name)}
