"""The index itself: built from a folder, and kept in the store as one document for each project."""

import json
import os
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Self

from cortex_ref.code_index.link import Linker
from cortex_ref.code_index.parse import Source, parse
from cortex_ref.code_index.scan import MOST_BYTES, NOT_PYTHON, scan
from cortex_ref.memory import Store
from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.memory.fields import Record
from cortex_ref.privacy import redact

MOST_NAMED = 50


@dataclass(frozen=True)
class CodeIndex:
    root: str  # if it held a private span, no file can be found again, and each counts as changed
    files: dict[str, list[int]]  # each file's size and time of change, as they were
    skipped: dict[str, str]  # why each other path is not here
    symbols: list[Record]
    imports: dict[str, dict[str, bool]]
    uses: dict[str, list[str]]

    @classmethod
    def build(cls, root: Path, max_files: int) -> Self:
        candidates, others = scan(root)
        sources: dict[str, Source] = {}
        files, failed = {}, {}
        for file in candidates:
            mark = _mark(root / file)
            read = f"over max_files, {max_files}" if len(sources) == max_files else _read(root / file)
            if isinstance(read, str):
                failed[file] = read
            else:
                sources[file], files[file] = read, mark
        # Missing Python matters most, so it is named first.
        skipped = failed | dict(sorted(others.items(), key=lambda item: item[1] == NOT_PYTHON))
        if not sources:
            named = "; ".join(f"{path} ({reason})" for path, reason in list(skipped.items())[:10])
            raise Invalid(f"path holds no Python source that can be indexed. Not indexed: {named or 'none'}")
        packages = takewhile(lambda folder: os.path.isfile(folder / "__init__.py"), (root, *root.parents))
        linker = Linker(sources, tuple(folder.name for folder in packages)[::-1])
        symbols = []
        for file, source in sorted(sources.items()):
            place = {"file": file, "module": (module := linker.module_name(file))}
            symbols.append({"name": module, "kind": "module", "line": 1, "signature": "", **place})
            symbols += [symbol._asdict() | place for symbol in source.symbols]
        imports = {file: linker.imports(file) for file in sorted(sources)}
        uses = {user: used for file in sorted(sources) for user, used in linker.uses(file).items()}
        return cls(redact(str(root)), files, skipped, symbols, imports, uses)

    @classmethod
    def load(cls, store: Store, project: str) -> Self:
        found = store.database.rows("SELECT document FROM code_indexes WHERE project = ?", project)
        if not found:
            indexed = [row["project"] for row in store.database.rows("SELECT project FROM code_indexes")]
            others = f" Indexed projects: {', '.join(indexed)}." if indexed else ""
            raise NotFound(f"This project has no code index: call cortex_ingest_code first.{others}")
        return cls(**json.loads(found[0]["document"]))

    def save(self, store: Store, project: str) -> None:
        store.database.insert(
            "code_indexes", {"project": project, "document": json.dumps(vars(self))}, replace=True
        )

    def gaps(self) -> Record:
        """What an answer cannot know of."""
        return {
            "not_indexed": dict(list(self.skipped.items())[:MOST_NAMED]),
            "not_indexed_total": len(self.skipped),
            "changed_since_indexing": self.changed()[:MOST_NAMED],
        }

    def changed(self) -> list[str]:
        return [file for file, mark in self.files.items() if _mark(Path(self.root, file)) != mark]


def _mark(path: Path) -> list[int]:
    try:
        status = path.stat()
    except OSError:
        return []
    return [status.st_size, status.st_mtime_ns]


def _read(path: Path) -> Source | str:
    """A file's contents, or why it has none."""
    try:
        with path.open("rb") as stream:
            code = stream.read(MOST_BYTES + 1)
        return parse(code) if len(code) <= MOST_BYTES else "over 1 MiB"
    except OSError as error:
        return f"unreadable: {error.strerror}"
    except SyntaxError as error:
        return f"syntax error on line {error.lineno}" if error.lineno else "not valid Python"
    except ValueError:
        return "not valid Python"
    except (RecursionError, MemoryError):
        return "nested too deeply"
