"""Damages files at random and takes each as far as it goes. It runs as a process of its own.

python -m tests.steadiness.mutating TURNS FILE...
"""

import faulthandler
import io
import random
import re
import resource
import sys
import traceback
import zipfile
from pathlib import Path

import psutil

from nsom_engine import NsomError, impute, read, write
from nsom_engine.projects import is_project, open_project
from nsom_engine.writing import suggested_path
from tests.steadiness.extremes import assert_sound

MOST_BYTES, MOST_SECONDS = 1_000_000_000, 60
WORDS = [b"", b"0", b"-1", b"99999", b"4294967295", b"1e999", b"nan", b"null", b'"', b"\n", b"\0"]
WORDS += [b",", b";", b"[]", b"true", b"XFD1048576", b"9999-12-31", "基金".encode(), b"\xff\xff"]


def mutated(content, chance):
    content = bytearray(content)
    for _ in range(chance.choice([1, 1, 2, 5])):
        at, kind = chance.randrange(len(content) + 1), chance.randrange(10)
        if kind < 4 and (words := list(re.finditer(rb"[\w.]+", bytes(content)))):
            content[slice(*chance.choice(words).span())] = chance.choice(WORDS)
        elif kind < 8:
            new = chance.choice([chance.randbytes(1), chance.choice(WORDS)])
            content[at : at + len(new)] = new
        elif kind < 9:
            content[at:at] = content[chance.randrange(at + 1) : at][:200]
        else:
            del content[at : at + chance.choice([1, 30, len(content)])]
    return bytes(content)


def mutated_file(content, chance):
    """A zip's checksums would turn most damage away at the door, so it is packed again."""
    if not content.startswith(b"PK") or chance.random() < 0.2:
        return mutated(content, chance)
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    (name,) = chance.choices(list(parts), [1 + 9 * ("sheet" in n or "cont" in n) for n in parts])
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for each, part in parts.items():
            archive.writestr(each, mutated(part, chance) if each == name else part)
    return output.getvalue()


def work_through(path):
    if is_project(path):
        project = open_project(path)
        sheet, result = project.sheet, project.result
    else:
        sheet = read(path)
        result = impute(sheet.frame, "mean", roles=sheet.roles, locked=sheet.locked)
    assert_sound(result)
    write(sheet, result, suggested_path(sheet))


def main(turns, paths):
    work_through(paths[0])
    most = psutil.Process().memory_info().vms + MOST_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (most, most))
    for path in paths:
        work_through(path)
        for turn in turns:
            damaged = path.with_stem("damaged")
            damaged.write_bytes(mutated_file(path.read_bytes(), random.Random(turn)))
            print(path.name, turn, end=" ", flush=True)
            faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
            try:
                work_through(damaged)
                print("filled")
            except NsomError:
                print("refused")
            except BaseException:  # A Rust library's panic is not an Exception.
                print("FAULT", repr(traceback.format_exc(-3)))


if __name__ == "__main__":
    main(range(*map(int, sys.argv[1].split(":"))), [Path(name) for name in sys.argv[2:]])
