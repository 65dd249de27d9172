"""Kills an export and a save at each line that puts them on disk, and says what was left."""

import itertools
import os
import signal
import sys
from dataclasses import replace
from pathlib import Path

from nsom_engine import impute, read, write
from nsom_engine.projects import Project, open_project, save_project
from nsom_engine.writing import atomic


def is_killed_at(step, work):
    """False if the work ends before that step."""
    steps = itertools.count()

    def trace(frame, *_):
        if frame.f_code in (atomic.write_all.__code__, atomic.replacing.__wrapped__.__code__):
            if next(steps) == step:
                os.kill(os.getpid(), signal.SIGKILL)
            return trace
        return None

    if not (child := os.fork()):
        sys.settrace(trace)
        work()
        os._exit(0)
    return os.WIFSIGNALED(os.waitpid(child, 0)[1])


def kill_throughout(path, save, old, new):
    versions = {}
    for name, content in (("new", new), ("old", old)):
        save(content)
        versions[path.read_bytes()] = name
    for step in itertools.count(0, 2):
        if not is_killed_at(step, lambda: save(new)):
            return
        print(path.name, versions.get(path.exists() and path.read_bytes(), "broken"), flush=True)


def main(source):
    sheet = read(source)
    old, new = (impute(sheet.frame, method) for method in ("mean", "interpolate"))
    copy, saved = source.with_name("copy.csv"), source.with_name("work.nsom")
    kill_throughout(copy, lambda result: write(sheet, result, copy), old, new)
    project = Project(sheet, sheet.options, old.settings)
    kill_throughout(saved, lambda r: save_project(replace(project, result=r), saved), old, new)
    assert open_project(saved).result.frame.equals(new.frame)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
