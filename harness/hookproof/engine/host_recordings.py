"""Record a host version into fixtures, and say how it differs from the pinned one."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from hookproof.common.words import excerpt
from hookproof.model.errors import UsageError

Recordings = Mapping[str, Any]  # the content of each JSON file, by its path in a version's folder
_ABSENT = object()


def changes(recordings: Recordings, pinned: Path) -> Iterator[str]:
    for name, new in recordings.items():
        if (pinned / name).exists():
            yield from (f"{name}: {change}" for change in differences(_read(pinned / name), new))
        else:
            yield f"{name}: new"


def write(recordings: Recordings, folder: Path) -> int:
    """Returns how many files were written. One whose content is the same is left as it is."""
    stale = {n: new for n, new in recordings.items() if not (folder / n).exists() or _read(folder / n) != new}
    try:
        for name, content in stale.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(_text(content), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"cannot write in {folder}: {error.strerror}; name another with --output") from None
    return len(stale)


def _text(content: Any) -> str:
    """A row a line, so that a diff shows whole experiments."""
    if _are_rows(content):
        return "[\n" + ",\n".join(json.dumps(row) for row in content) + "\n]\n"
    return json.dumps(content, indent=2) + "\n"


def _read(file: Path) -> Any:
    return json.loads(file.read_bytes())


def differences(old: Any, new: Any, at: str = "") -> Iterator[str]:
    if old == new:
        return
    if _are_rows(old) and _are_rows(new):
        old, new = ({str(row.get("id", n)): row for n, row in enumerate(rows)} for rows in (old, new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            yield from differences(old.get(key, _ABSENT), new.get(key, _ABSENT), f"{at}/{key}")
    else:
        yield f"{at.lstrip('/')}: {_shown(old)} -> {_shown(new)}"


def _are_rows(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(row, dict) for row in value)


def _shown(value: Any) -> str:
    return "(absent)" if value is _ABSENT else excerpt(json.dumps(value), 200)
