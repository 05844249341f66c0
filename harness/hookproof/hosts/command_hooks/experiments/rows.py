"""What the experiments on every host are made of."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hookproof.fakes.tls import Authority
from hookproof.fakes.world_extras import Folders

Row = dict[str, Any]  # one experiment, and under `observed` its result


def write_files(root: Path, files: Mapping[str, str]) -> Path:
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(text.encode())
    return root


class Furnishing:
    """A world's extras that do nothing, for an experiment to fill in."""

    authority: Authority | None = None

    def furnish(self, folders: Folders) -> None:
        pass

    def enter_step(self, number: int) -> None:
        pass


def marks_in(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(re.findall(r"MARK_[A-Z]+", " ".join(texts))))


def like_pinned(new: Any, old: Any, varies: re.Pattern[str], key: str = "") -> Any:
    """A payload with the pinned one's values, under the keys that differ in each run."""
    if isinstance(new, dict):
        return {
            k: like_pinned(v, old.get(k) if isinstance(old, Mapping) else None, varies, k)
            for k, v in new.items()
        }
    if isinstance(new, list):
        before = dict(enumerate(old)) if isinstance(old, list) else {}
        return [like_pinned(item, before.get(number), varies, key) for number, item in enumerate(new)]
    if not varies.fullmatch(key):
        return new
    is_same_kind = isinstance(old, str) == isinstance(new, str) and old is not None
    return old if is_same_kind else "0" if isinstance(new, str) else new and 0
