"""`registry.json`: the installed plugins. A change is stored whole or not at all."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from cortex_ref.memory.errors import NotFound, Unavailable

FORMAT = 1


@dataclass(frozen=True)
class InstalledPlugin:
    folder: str
    manifest: dict[str, Any]  # as it was at install, so that a later edit grants nothing
    enabled: bool = True
    unconfined: bool = False  # the user gave it their own rights, at its latest install


class Registry:
    def __init__(self, path: Path) -> None:
        self._path = path

    def entries(self) -> dict[str, InstalledPlugin]:
        try:
            stored = json.loads(self._path.read_bytes())
            if stored["format"] != FORMAT:
                found = f"has format {stored['format']}, and this release reads format {FORMAT}"
                raise Unavailable(f"{self._path} {found}; upgrade cortex-ref")
            return {name: InstalledPlugin(**fields) for name, fields in stored["plugins"].items()}
        except FileNotFoundError:
            return {}
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise Unavailable(f"{self._path} is damaged ({error}); repair it, or move it away") from None

    def get(self, name: str) -> InstalledPlugin:
        entries = self.entries()
        if name not in entries:
            raise NotFound(f"no plugin is named {name!r}; installed: {', '.join(entries) or 'none'}")
        return entries[name]

    def put(self, name: str, entry: InstalledPlugin | None) -> None:
        entries = {**self.entries(), name: entry}
        plugins = {name: asdict(entry) for name, entry in sorted(entries.items()) if entry}
        descriptor, draft = tempfile.mkstemp(dir=self._path.parent, prefix="registry-")
        try:
            with open(descriptor, "w", encoding="utf-8") as file:
                json.dump({"format": FORMAT, "plugins": plugins}, file, indent=1)
                file.flush()
                os.fsync(descriptor)
            os.replace(draft, self._path)
        finally:
            Path(draft).unlink(missing_ok=True)
