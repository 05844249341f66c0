"""From the names that files mention to the files and symbols that they mean."""

from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath

from cortex_ref.code_index.parse import MODULE, Import, Source

Parts = tuple[str, ...]


def node(file: str, name: str = MODULE) -> str:
    """A file's top-level code, or one of its top-level names, spelt as pytest does."""
    return f"{file}::{name}" if name else file


def file_of(node: str) -> str:
    return node if node.endswith(".py") else node.rpartition("::")[0]


def is_test(file: str) -> bool:
    name = PurePosixPath(file).name
    return name.startswith("test_") or name.endswith("_test.py") or name == "tests.py"


class Linker:
    def __init__(self, sources: Mapping[str, Source], above: Parts) -> None:
        """`above` names the packages that the indexed folder is itself part of."""
        self._sources = sources
        self._folder = {file: (*above, *file.split("/")[:-1]) for file in sources}
        self._packages = {self._folder[file] for file in sources if PurePosixPath(file).stem == "__init__"}
        self._files = {self._parts(file): file for file in sorted(sources)}
        roots = {package[:-1] for package in self._packages} - self._packages
        self._roots = sorted({(), ("src",), *roots}, key=lambda root: (len(root), root))

    def module_name(self, file: str) -> str:
        parts = self._parts(file)
        outermost = next((n for n in range(len(parts)) if parts[: n + 1] in self._packages), None)
        return ".".join(
            parts[outermost if outermost is not None else int(parts[0] == "src" and len(parts) > 1) :]
        )

    def imports(self, file: str) -> dict[str, bool]:
        """The indexed files that it imports, and whether each is loaded as soon as this one is."""
        found: dict[str, bool] = {}
        for each in self._sources[file].imports:
            if (place := self._locate(file, each.level, each.path)) and place[0] != file:
                found[place[0]] = found.get(place[0], False) or not each.is_deferred
        return found

    def uses(self, file: str) -> dict[str, list[str]]:
        """By node, the nodes that it mentions, or asks for as pytest fixtures."""
        source, uses = self._sources[file], {}
        has_fixtures = is_test(file) or PurePosixPath(file).stem == "conftest"
        for owner, mentions in source.mentions.items():
            used = {meant for mention in mentions for meant in self._meanings(file, mention, set())}
            for name in source.parameters.get(owner, ()) if has_fixtures else ():
                used.update(self._fixtures(file, name))
            uses[node(file, owner)] = sorted(used - {node(file, owner)})
        return uses

    def _parts(self, file: str) -> Parts:
        stem = PurePosixPath(file).stem
        return self._folder[file] if stem == "__init__" else (*self._folder[file], stem)

    def _locate(self, importer: str, level: int, path: Parts) -> tuple[str, Parts] | None:
        """The file that an import's path leads into, and the rest of the path."""
        folder = self._folder[importer]
        if level:
            bases = [folder[: len(folder) - level + 1]] if level <= len(folder) + 1 else []
        else:
            enclosing = (folder[:n] for n in range(len(folder), -1, -1))
            bases = [*(base for base in enclosing if base not in self._packages), *self._roots]
        for base in bases:
            for length in range(len(path), -1 if level else 0, -1):
                if file := self._files.get((*base, *path[:length])):
                    return file, path[length:]
        return None

    def _meanings(self, file: str, name: Parts, seen: set[tuple[str, str]]) -> Iterator[str]:
        """What a dotted name means in a file, through any chain of imports."""
        if not name:
            yield node(file)
            return
        if (file, name[0]) in seen:
            return
        seen.add((file, name[0]))
        if name[0] in self._sources[file].mentions:
            yield node(file, name[0])
        for each in self._sources[file].imports:
            if (path := _through(each, name)) and (place := self._locate(file, each.level, path)):
                yield from self._meanings(*place, seen)

    def _fixtures(self, file: str, name: str) -> Iterator[str]:
        yield from self._meanings(file, (name,), set())
        for folder in PurePosixPath(file).parents:
            if (conftest := str(folder / "conftest.py")) in self._sources:
                yield from self._meanings(conftest, (name,), set())


def _through(statement: Import, name: Parts) -> Parts | None:
    """The full path of a name, if this import may have brought it in."""
    if statement.bound == ("*",):
        return (*statement.path[:-1], *name)
    if statement.bound[0] != name[0]:
        return None
    return name if statement.bound == statement.path else (*statement.path, *name[1:])
