"""Follow a module's imports to the plugin's other files, and name the packages that it needs."""

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from hookproof.hosts.opencode.discover import MODULE_SUFFIXES
from hookproof.model.errors import UsageError

MOST_MODULES = 2000
_SPECIFIER = re.compile(r"""(?:\bfrom|\bimport|\brequire)\s*\(?\s*["']([^"'\s]+)["']""")
_TYPE_IMPORT = re.compile(r"""\b(?:import|export)\s+type\b[^"';]*["'][^"']+["']""")


def specifiers(text: str) -> list[str]:
    return _SPECIFIER.findall(_TYPE_IMPORT.sub("", text))


def package_of(specifier: str) -> str:
    return "/".join(specifier.split("/")[: 2 if specifier.startswith("@") else 1])


def resolve(path: Path) -> Path | None:
    return next(filter(os.path.isfile, _candidates(path)), None)


def _candidates(path: Path) -> Iterator[Path]:
    """As Bun has them: with or without a suffix, `.js` for `.ts`, or a folder's index."""
    name = os.path.normpath(path)
    stem = re.sub(r"\.[mc]?jsx?$", "", name)
    yield Path(name)
    yield from (Path(f"{base}{suffix}") for base in (stem, f"{name}/index") for suffix in MODULE_SUFFIXES)


def closure(entries: Iterable[Path], without: Path | None = None) -> dict[Path, str]:
    """The text of each file that the entries reach by relative imports."""
    texts: dict[Path, str] = {}
    pending = list(entries)
    while pending and len(texts) < MOST_MODULES:
        if (file := pending.pop(0)) in texts or file == without:
            continue
        try:
            texts[file] = file.read_bytes().decode(errors="replace")
        except OSError as error:
            raise UsageError(f"cannot read {file}: {error.strerror}") from None
        pending += imported_by(file, texts[file])
    return texts


def aimed_at(file: Path, text: str) -> list[Path]:
    """Each file that one of its relative imports could mean, whether it is there or not."""
    relative = (name for name in specifiers(text) if name.startswith("."))
    return [path for name in relative for path in _candidates(file.parent / name) if not path.is_dir()]


def imported_by(file: Path, text: str) -> list[Path]:
    relative = (name for name in specifiers(text) if name.startswith("."))
    return [found for name in relative if (found := resolve(file.parent / name))]
