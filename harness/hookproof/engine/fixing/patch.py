"""Apply edits to a plugin's files, or show them as a diff."""

import difflib
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from hookproof.common.atomic_write import write_whole
from hookproof.common.git import repository_of
from hookproof.common.signals import stops_deferred
from hookproof.model.edit import Edit
from hookproof.model.errors import UsageError
from hookproof.source.editor import is_editable, would_join_a_workspace


@dataclass(frozen=True)
class Rewrite:
    was: bytes | None  # None for a new file
    now: bytes
    sets_run_bit: bool


@dataclass(frozen=True)
class Patch:
    files: dict[str, Rewrite] = field(default_factory=dict)

    def then(self, edits: Iterable[Edit], root: Path) -> "Patch":
        """This patch, and edits to the files as it leaves them. A link counts as the file behind it."""
        by_file: dict[str, set[Edit]] = {}
        for edit in edits:
            file = os.path.relpath(os.path.realpath(root / edit.file), root)
            by_file.setdefault(file, set()).add(replace(edit, file=file))
        files = dict(self.files)
        for file, own in by_file.items():
            was = next(iter(own)).was
            data = bytearray(was or b"")
            for edit in sorted(own, key=lambda edit: (edit.start, edit.end), reverse=True):
                data[edit.start : edit.end] = edit.new
            earlier = files.get(file, Rewrite(was, b"", False))
            sets_run_bit = earlier.sets_run_bit or any(edit.sets_run_bit for edit in own)
            files[file] = Rewrite(earlier.was, bytes(data), sets_run_bit)
        return Patch(files)

    def require_writable(self, root: Path) -> None:
        for file, rewrite in self.files.items():
            path = root / file
            if not is_editable(root, file) or path.is_symlink():
                raise UsageError(f"{path} is a link, or lies behind one")
            if (path.read_bytes() if path.is_file() else None) != rewrite.was:
                raise UsageError(f"{path} has changed since it was read")
            if why := why_protected(path):
                raise UsageError(f"{path} {why}")

    def write(self, root: Path) -> None:
        """All of it, or nothing if a file is no longer the one that was read."""
        self.require_writable(root)
        with stops_deferred():
            write_whole({root / file: new.now for file, new in self.files.items() if new.now != new.was})
            for path in (root / file for file, new in self.files.items() if new.sets_run_bit):
                mode = path.stat().st_mode
                path.chmod(mode | (mode & 0o444) >> 2)  # whoever may read it

    def diff(self, root: Path) -> Iterator[bytes]:
        """As git writes one. In a repository, `git apply` passes over a path that is not from the top."""
        top = repository_of(root) or Path.cwd()
        for file, rewrite in sorted(self.files.items()):
            name = os.fsencode(os.path.relpath(root / file, top))
            yield b"diff --git a/%s b/%s\n" % (name, name)
            if rewrite.was is None:
                yield b"new file mode 100644\n"
            elif rewrite.sets_run_bit:
                yield b"old mode 100644\nnew mode 100755\n"
            name += b"\t" * (b" " in name)
            old, new = (re.findall(rb"[^\n]*\n|[^\n]+", data or b"") for data in (rewrite.was, rewrite.now))
            source = b"/dev/null" if rewrite.was is None else b"a/" + name
            for line in difflib.diff_bytes(difflib.unified_diff, old, new, source, b"b/" + name):
                yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def why_protected(path: Path) -> str | None:
    """An edit puts a new file in the old one's place, which heeds neither its mode nor its other names."""
    if would_join_a_workspace(path := Path(os.path.realpath(path))):
        return "would add a package to the workspace around it"
    if not all(
        p.stat().st_mode & stat.S_IWUSR and os.access(p, os.W_OK) for p in (path, path.parent) if p.exists()
    ):
        return "is read-only, or its folder is"
    return (
        "is a hard link, which an edit would break" if path.is_file() and path.stat().st_nlink > 1 else None
    )


def clash(first: Edit, second: Edit) -> bool:
    """Whether the outcome would depend on which came first."""
    if first.file != second.file or first == second or first.sets_run_bit or second.sets_run_bit:
        return False
    overlap = first.start < second.end and second.start < first.end
    return overlap or (first.start, first.end) == (second.start, second.end)
