"""The shape of the code as a whole: cycles, clusters, hubs and an outline."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import PurePosixPath

from cortex_ref.code_index.index import CodeIndex
from cortex_ref.graph_walk import walk
from cortex_ref.memory.fields import Record

CHARACTERS_PER_TOKEN = 4
LEAST_TOKENS, MOST_TOKENS = 50, 100_000
HUBS = 10


def cycles(index: CodeIndex) -> list[Record]:
    eager = {
        file: [each for each, is_eager in found.items() if is_eager] for file, found in index.imports.items()
    }
    on_import = {file for group in _groups(eager) for file in group}
    return [
        {"files": group, "at_import_time": not on_import.isdisjoint(group)}
        for group in _groups(index.imports)
    ]


def _groups(imports: Mapping[str, Iterable[str]]) -> list[list[str]]:
    """Each greatest set of files that all lead to each other."""
    importers = defaultdict(list)
    for file, imported in imports.items():
        for each in imported:
            importers[each].append(file)
    groups: list[list[str]] = []
    placed: set[str] = set()
    for file in imports:
        if file not in placed and importers[file]:
            below = {step.node for step in walk([file], imports.__getitem__)}
            if both := below & {step.node for step in walk([file], importers.__getitem__)}:
                groups.append(sorted({file, *both}))
                placed |= both
    return groups


def clusters(index: CodeIndex) -> list[Record]:
    """Each folder, with its count of imports from each other folder."""
    sizes = Counter(map(_folder, index.imports))
    needs: dict[str, Counter[str]] = defaultdict(Counter)
    for file, imported in index.imports.items():
        needs[_folder(file)].update(folder for folder in map(_folder, imported) if folder != _folder(file))
    return [
        {"folder": folder, "files": size, "depends_on": needs[folder]} for folder, size in sizes.most_common()
    ]


def hubs(index: CodeIndex) -> list[Record]:
    return [
        {"file": file, "imported_by": importers, "imports": len(index.imports[file])}
        for file, importers in _importers(index).most_common(HUBS)
    ]


def outline(index: CodeIndex, tokens: int) -> str:
    """A file that does not fit with its symbols is only named."""
    room = tokens * CHARACTERS_PER_TOKEN
    gaps = {"Not indexed": list(index.skipped), "Changed since indexing": index.changed()}
    ending = [_listing(label, files, room // 5) for label, files in gaps.items() if files]
    room -= len("\n".join([*ending, _left_out(len(index.files))]))
    bodies: dict[str, str] = defaultdict(str)
    for symbol in index.symbols:
        if symbol["kind"] != "module":
            bodies[symbol["file"]] += f"\n{'  ' * (symbol['name'].count('.') + 1)}{symbol['signature']}"
    importers, blocks = _importers(index), []
    for file in sorted(index.files, key=lambda file: (-importers[file], file)):
        if block := next((each for each in (file + bodies[file], file) if len(each) < room), None):
            blocks.append(block)
            room -= len(block) + 1
    left_out = len(index.files) - len(blocks)
    return "\n".join([*blocks, *([_left_out(left_out)] if left_out else []), *ending])


def _left_out(files: int) -> str:
    return f"Left out for size: {files} files"


def _listing(label: str, files: list[str], room: int) -> str:
    line = f"{label} ({len(files)}): {', '.join(files)}"
    return line if len(line) <= room else line[: room - 3] + "..."


def _importers(index: CodeIndex) -> Counter[str]:
    return Counter(each for imported in index.imports.values() for each in imported)


def _folder(file: str) -> str:
    return str(PurePosixPath(file).parent)
