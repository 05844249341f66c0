"""A plugin's snapshots: syrupy's single-file text format, in `__snapshots__` beside the plugin's files."""

import difflib
from pathlib import Path

from syrupy.extensions.single_file import SingleFileSnapshotExtension, WriteMode

from hookproof.common.atomic_write import write_whole
from hookproof.common.volatile import steadied
from hookproof.model.results import Finding

_UPDATE = "run `hookproof check --update-snapshots`, and commit the file"
_DIFF_LINES = 60


class TextFile(SingleFileSnapshotExtension):
    _write_mode = WriteMode.TEXT
    file_extension = "txt"


def normalised(text: str) -> str:
    return _tidy(steadied(text))


def _tidy(text: str) -> str:
    """Editors and git on Windows change these, which must not fail a snapshot."""
    return text.removeprefix("\ufeff").replace("\r\n", "\n").encode(errors="replace").decode().rstrip() + "\n"


def compare(root: Path, suite: str, name: str, text: str, *, update: bool) -> Finding | None:
    return compare_in(root, f"__snapshots__/{suite}", name, text, update=update)


def compare_in(root: Path, folder: str, name: str, text: str, *, update: bool) -> Finding | None:
    file = f"{folder}/{name}.{TextFile.file_extension}"
    path, extension = root / file, TextFile()
    try:
        kept = extension.read_snapshot_data_from_location(
            snapshot_location=str(path), snapshot_name=name, session_id=""
        )
    except (OSError, UnicodeDecodeError) as error:
        if not update:
            return Finding(f"The snapshot cannot be read: {error}", file, 1, _UPDATE)
        kept = None
    if kept is not None and extension.matches(serialized_data=text, snapshot_data=_tidy(str(kept))):
        return None
    if update:
        write_whole({path: text.encode()})
        return None
    if kept is None:
        return Finding(
            f"There is no snapshot of the {name} text to compare with.", file, None, _UPDATE, status="warn"
        )
    diff = list(
        difflib.unified_diff(_tidy(str(kept)).splitlines(), text.splitlines(), "snapshot", "now", lineterm="")
    )
    shown = "\n".join([*diff[:_DIFF_LINES], *(["..."] if len(diff) > _DIFF_LINES else [])])
    return Finding(f"The {name} text has changed:\n{shown}", file, 1, f"if that is meant, {_UPDATE}")
