"""Make the edits that a finding offers. Each method gives none where it cannot be sure of the place."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

from hookproof.common.documents import BOM
from hookproof.model.edit import Edit, Edits
from hookproof.sandbox.shipped_files import is_too_broad
from hookproof.source.scalars import FRONTMATTER, Splice, scalars

_LONG_DESCRIPTION = re.compile(
    r"(?m)^description: +(?P<text>\w[^\r\n]*(?P<end>\r?\n)(?P<more>(?:(?: [^\n]*|\r?)\n)+))"
    r"(?=[a-z][\w-]*:|---)"
)


def is_editable(root: Path, file: str) -> bool:
    """Not through a link that leaves the plugin, nor in a home folder, of which no copy can be tried."""
    return Path(os.path.realpath(root / file)).is_relative_to(root) and not is_too_broad(root)


def would_join_a_workspace(path: Path) -> bool:
    """A new package.json may make its folder a member, and then the lockfile above no longer fits."""
    above = path.parent.parents if path.name == "package.json" and not path.exists() else ()
    return any(
        (folder / "pnpm-workspace.yaml").exists() or b'"workspaces"' in _bytes_of(folder / "package.json")
        for folder in above
    )


def _bytes_of(path: Path) -> bytes:
    with suppress(OSError):
        return path.read_bytes() if path.is_file() else b""
    return b""


def new_file(root: Path, file: str, text: str) -> Edits:
    path = root / file
    is_free = is_editable(root, file) and not (os.path.lexists(path) or would_join_a_workspace(path))
    return (Edit(file, None, new=text.encode()),) if is_free else ()


class Editor:
    def __init__(self, root: Path, file: str) -> None:
        self._file, self._data = file, _bytes_of(root / file) if is_editable(root, file) else b""
        self.text = self._data.decode(errors="surrogateescape")

    def splice(self, splices: Iterable[Splice]) -> Edits:
        edits, position, offset = [], 0, 0
        for start, end, new in sorted(set(splices)) if self._data else ():
            offset, position = offset + len(_encoded(self.text[position:start])), start
            length = len(_encoded(self.text[start:end]))
            edits.append(Edit(self._file, self._data, offset, offset + length, _encoded(new)))
        return tuple(edits)

    def set_run_bit(self) -> Edits:
        return (Edit(self._file, self._data, sets_run_bit=True),) if self._data else ()

    def remove_bom(self) -> Edits:
        return self.splice([(0, 1, "")] if self.text.startswith(BOM) else [])

    def use_unix_line_endings(self) -> Edits:
        ends = () if "\0" in self.text else re.finditer(r"\r+(?=\n|\Z)", self.text)
        return self.splice((*found.span(), "") for found in ends)

    def make_description_a_block(self) -> Edits:
        """In frontmatter, where it is bare text with a colon, and all its further lines are indented."""
        found = _LONG_DESCRIPTION.search(block[0]) if (block := FRONTMATTER.match(self.text)) else None
        if not found or not re.search(r":\s", found["text"]):
            return ()
        indent = min(re.findall(r"(?m)^( +)\S", found["more"]), key=len, default="")
        start = found.start("text")
        return self.splice([(start, start, f"|{found['end']}{indent}")] if indent else [])

    def respell(self, line: int, old: str, new: str | None) -> Edits:
        """In code, where the line has the name just once, as `.name` or in quotes."""
        names = re.finditer(rf"""(?<=[."'`]){re.escape(old)}(?![\w-])""", self.text)
        spans = [found.span() for found in names if self._line(found.start()) == line]
        return self.splice([(*spans[0], new)]) if new and len(spans) == 1 else ()

    def rename_key(self, line: int, old: str, new: str | None) -> Edits:
        """In JSON or frontmatter, as are the next two."""
        keys = (s for s in scalars(self._file, self.text) if s.is_key and s.value == old)
        return self.splice((s.start, s.end, new) for s in keys if new and self._line(s.start) == line)

    def replace_value(self, line: int, key: str | None, old: str, new: str) -> Edits:
        return self.splice_value(line, key, old, [(0, len(old), new)])

    def splice_value(self, line: int, key: str | None, value: str, splices: Sequence[Splice]) -> Edits:
        """`key` stands on that line. Without one, it is the first such item of a list from there on."""
        found = scalars(self._file, self.text)
        fitting = [
            (self._line(before.start if key else scalar.start), scalar)
            for before, scalar in pairwise(found)
            if scalar.value == value and not scalar.is_key and key in (None, before.value)
        ]
        chosen = [s for at, s in fitting if at == line] if key else [s for at, s in fitting if at >= line][:1]
        return self.splice(splice for scalar in chosen for splice in scalar.spliced(self.text, splices))

    def _line(self, offset: int) -> int:
        return self.text.count("\n", 0, offset) + 1


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
