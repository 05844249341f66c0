"""The `.cpx` format: a gzip tar of a plugin's assets, with no folder around them."""

import gzip
import os
import posixpath
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import IO

from cortex_ref.memory.errors import Invalid
from cortex_ref.sdk import manifest
from cortex_ref.sdk.assets import refuse_excess

SUFFIX = ".cpx"
_LARGEST_READ = 2 * 1024**2
_LONGEST_NAME, _LONGEST_PATH = 255, 1024  # bytes


def write_archive(folder: Path, output: IO[bytes]) -> None:
    """The bytes depend only on names, contents and run bits."""
    files = {path.relative_to(folder).as_posix(): path for path in folder.rglob("*") if path.is_file()}
    with gzip.GzipFile("", "wb", fileobj=output, mtime=0) as zipped, tarfile.open(None, "w", zipped) as tar:
        for name in sorted(files, key=lambda name: (name != manifest.FILE, name)):
            entry, found = tarfile.TarInfo(name), files[name].stat()
            entry.size, entry.mode = found.st_size, plain_mode(found.st_mode)
            with files[name].open("rb") as file:
                tar.addfile(entry, file)


def plain_mode(mode: int) -> int:
    return 0o755 if mode & 0o111 else 0o644


class _Unzipped(gzip.GzipFile):
    def read(self, size: int | None = -1) -> bytes:
        # tarfile reads an extended header whole, whatever size it claims.
        if size is None or not 0 <= size <= _LARGEST_READ:
            raise tarfile.ReadError("a header is too large")
        refuse_excess(0, self.tell() // 2)
        return super().read(size)


class Archive:
    """Every entry has been judged, and nothing written, by the time that one of these exists."""

    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar, size = tar, 0
        self.files: dict[str, tarfile.TarInfo] = {}
        for count, entry in enumerate(tar, 1):
            name, size = posixpath.normpath(entry.name), size + entry.size
            refuse_excess(count, size)
            if name.startswith("/") or ".." in entry.name.split("/") or "\\" in name or "\0" in name:
                raise Invalid(f"the archive's entry {entry.name!r} leads outside the plugin")
            if not (entry.isfile() or entry.isdir()) or entry.size < 0:
                raise Invalid(f"the archive's entry {entry.name!r} is a link or a special file")
            path = os.fsencode(name)
            if len(path) > _LONGEST_PATH or max(map(len, path.split(b"/"))) > _LONGEST_NAME:
                limits = f"a name may have {_LONGEST_NAME} bytes, and a path {_LONGEST_PATH:,}"
                raise Invalid(f"the archive's entry {name[:60]!r}... is too long: {limits}")
            if entry.isfile() and self.files.setdefault(name, entry) is not entry:
                raise Invalid(f"the archive holds {name!r} twice")
        for name, following in pairwise(sorted(self.files, key=lambda name: name.split("/"))):
            if following.startswith(f"{name}/"):
                raise Invalid(f"the archive holds {name!r} as a file, and as the folder of {following!r}")
        if manifest.FILE not in self.files:
            raise Invalid(f"the archive has no {manifest.FILE} at its top; make it with `plugin pack`")

    def open(self, name: str) -> IO[bytes]:
        file = self._tar.extractfile(self.files[name])
        assert file
        return file

    def manifest_text(self) -> bytes:
        return self.open(manifest.FILE).read(manifest.MOST_BYTES + 1)


@contextmanager
def open_archive(path: Path) -> Iterator[Archive]:
    try:
        with _Unzipped(path) as unzipped, tarfile.open(None, "r:", unzipped) as tar:
            archive = Archive(tar)
            while unzipped.read(65536):  # the checksum comes last
                pass
            yield archive
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError) as error:
        raise Invalid(f"{path.name} is not a whole gzip tar archive: {error}") from None
