"""Where the stored projects are, and what `nsom-fill` writes from one."""

import shutil

from tests.released.program import ROOT, nsom_fill

STORED = ROOT / "tests" / "files" / "projects" / "format-1" / "misread"


def exported(project, folder, output):
    """The lines of each file written. Latin-1 stands for the bytes, whatever their encoding."""
    folder.mkdir()
    flags = ["--clean"] if output.startswith("clean") else []
    copy = shutil.copy(project, folder.parent)
    assert nsom_fill(copy, "-o", folder / output, "--quiet", *flags) == 0
    written = sorted(folder.iterdir())
    return {path.name: path.read_bytes().decode("latin-1").split("\n") for path in written}
