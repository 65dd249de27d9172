"""A file's bytes and what kind of file they are, judged by content and not by name."""

import gzip
import hashlib
import io
import os
import re
import zipfile
import zlib
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from nsom_engine.reading import limits
from nsom_engine.reading.file_names import PASTED, list_beside
from nsom_engine.support.errors import ReadError
from nsom_engine.support.permissions import Permissions
from nsom_engine.support.progress import Progress

if TYPE_CHECKING:
    from nsom_engine.reading.cells.grid import Grid


class Format(StrEnum):
    TEXT = "text"
    XLSX = "xlsx"
    XLSM = "xlsm"
    XLSB = "xlsb"
    XLS = "xls"
    ODS = "ods"
    PARQUET = "parquet"

    @property
    def is_workbook(self) -> bool:
        return self not in (Format.TEXT, Format.PARQUET)


_PIECE = 1 << 23
_MANIFEST = "META-INF/manifest.xml"
_SAVE_AS = "Open it in a spreadsheet program and save it as xlsx or CSV."
_GET_AGAIN = "Download or save it again."
_OTHER_KINDS = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"GIF8": "a picture",
    b"7z\xbc\xaf": "a 7z archive",
    b"Rar!": "a RAR archive",
    b"BZh9": "a bzip2 archive",
    b"\xfd7zXZ": "an xz archive",
    b"SQLite format": "a database",
    b"{\\rtf": "a rich text document",
    b"<!doctype": "a web page",
    b"<html": "a web page",
    b"<table": "a web page",
    b"<?xml": "an XML document",
    b'{"': "JSON",
    b'[{"': "JSON",
}
_STATISTICS = {
    rb"<stata_dta>|[\x66-\x73][\x01\x02]\x01\x00": "a Stata data file",
    rb"\$FL[23]@|(?s:.{40})ASCII SPSS PORT FILE": "an SPSS data file",
    rb"\x00{12}\xc2\xea\x81\x60": "a SAS data file",
    rb"HEADER RECORD\*{7}LIB": "a SAS transport file",
    rb"RD[ABX][23]\n|[XB]\n\x00\x00\x00[\x02\x03]": "an R data file",
    rb"ARROW1\x00\x00|FEA1\x00": "a Feather (Arrow) file",
    rb"MATLAB \d\.\d MAT-file": "a MATLAB data file",
    rb"\x89HDF\r\n|CDF[\x01\x02\x05]": "an HDF5 or NetCDF file",
}
_EXPORT = "Export its table as CSV or Parquet from the program that made it."


@dataclass(eq=False)
class Source:
    """All that is needed to read a file again, with other options or without the file."""

    data: bytes
    """The file's content, unpacked if it was gzipped."""
    name: str
    path: Path | None
    format: Format
    permissions: Permissions | None = None
    """Of the file, or of the project that held it."""
    listing: bytes | None = field(default=None, repr=False)
    """The list of fills that lay beside the file, if it is an export."""
    grids: "dict[object, Grid]" = field(default_factory=dict, repr=False)
    """Cells already parsed, which makes reading again with other options cheap."""

    @cached_property
    def checksum(self) -> str:
        """The SHA-256 of `data`."""
        return hashlib.sha256(self.data).hexdigest()

    @property
    def is_pasted(self) -> bool:
        return self.path is None and self.name == PASTED

    def is_at(self, path: Path) -> bool:
        """Whether writing to `path` would replace the file that this was read from."""
        try:
            return self.path is not None and path.samefile(self.path)
        except OSError:
            return False

    def is_copied_at(self, path: Path) -> bool:
        try:
            return path.stat().st_size == len(self.data) and path.read_bytes() == self.data
        except OSError:
            return False

    @classmethod
    def open(cls, path: str | os.PathLike[str], progress: Progress | None = None) -> "Source":
        path = Path(path).absolute()
        if path.is_dir():
            raise ReadError(f"{path} is a folder. Choose a file in it.")
        source = cls.from_bytes(cls._bytes_of(path), path.name, path, progress)
        source.permissions = Permissions.of(path)
        if not source.format.is_workbook and (beside := list_beside(path)).is_file():
            source.listing = cls._bytes_of(beside)
        return source

    @staticmethod
    def _bytes_of(path: Path) -> bytes:
        try:
            limits.require_file_size(path.name, path.stat().st_size)
            return path.read_bytes()
        except FileNotFoundError:
            raise ReadError(f"There is no file {path}. Check its name and folder.") from None
        except OSError as error:
            raise ReadError(
                f"{path} cannot be opened: {error.strerror}. Check that you may read it, and "
                "close it in any other program."
            ) from error

    @classmethod
    def from_bytes(
        cls, data: bytes, name: str, path: Path | None = None, progress: Progress | None = None
    ) -> "Source":
        if data.startswith(b"\x1f\x8b"):
            data = _unpack(data, name, progress or Progress())
        if not data or data.isspace():
            raise ReadError(f"{name} is empty. If it was exported or downloaded, do that again.")
        return cls(data, name, path, _format_of(data, name))


def damaged(name: str, cause: object) -> ReadError:
    return ReadError(f"{name} is damaged or cut short ({cause}). {_GET_AGAIN}")


def encrypted(name: str) -> ReadError:
    return ReadError(f"{name} is encrypted with a password. Save a copy without the password.")


def _unpack(data: bytes, name: str, progress: Progress) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while piece := stream.read(_PIECE):
                progress.check()
                limits.require_unpacked_size(name, unpacked.tell() + len(piece))
                unpacked.write(piece)
    except (OSError, EOFError, zlib.error) as error:
        raise damaged(name, error) from error
    return unpacked.getvalue()


def _format_of(data: bytes, name: str) -> Format:
    if data.startswith(b"PK\x03\x04"):
        return _zipped_format(data, name)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        # An encrypted xlsx is wrapped in the same container as an xls.
        if "EncryptedPackage".encode("utf-16-le") in data:
            raise encrypted(name)
        return Format.XLS
    if data.startswith(b"PARE") and data.endswith(b"PARE"):
        raise encrypted(name)
    if data.startswith(b"PAR1") and b"\0" in data[:1000]:
        return Format.PARQUET
    for expression, kind in _STATISTICS.items():
        if re.match(expression, data):
            raise ReadError(f"{name} is {kind}, which NSOM does not read. {_EXPORT}")
    if name.lower().endswith((".rds", ".rda", ".rdata")) and data.startswith((b"BZh", b"\xfd7zXZ")):
        raise ReadError(f"{name} is an R data file, which NSOM does not read. {_EXPORT}")
    start = b"".join(data[:200].removeprefix(b"\xef\xbb\xbf").split()).lower()
    for signature, kind in _OTHER_KINDS.items():
        if start.startswith(signature.replace(b" ", b"").lower()):
            raise ReadError(f"{name} is {kind}, which NSOM does not read. {_SAVE_AS}")
    return Format.TEXT


def _zipped_format(data: bytes, name: str) -> Format:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.require_unpacked_size(name, sum(part.file_size for part in archive.infolist()))
            if any(part.flag_bits & 1 for part in archive.infolist()):
                raise encrypted(name)
            parts = {part.replace("\\", "/") for part in archive.namelist()}
            if "mimetype" in parts and b"spreadsheet" in archive.read("mimetype"):
                if _MANIFEST in parts and b"encryption-data" in archive.read(_MANIFEST):
                    raise encrypted(name)
                return Format.ODS
            types = archive.read("[Content_Types].xml") if "[Content_Types].xml" in parts else b""
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError) as error:
        raise damaged(name, error) from error
    if "xl/workbook.bin" in parts:
        return Format.XLSB
    if b"macroEnabled.main" in types and b"spreadsheetml" in types:
        return Format.XLSM
    if b"spreadsheetml" in types:
        return Format.XLSX
    raise ReadError(
        f"{name} is a zip archive or a document, not a workbook. If it holds your table, "
        "unpack it and open the file inside."
    )
