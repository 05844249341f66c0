"""What a change reaches. A file is followed from file to file, and a symbol from symbol to symbol."""

from collections import defaultdict
from collections.abc import Iterable

from cortex_ref.code_index.index import CodeIndex
from cortex_ref.code_index.link import file_of, is_test, node
from cortex_ref.code_index.lookup import ends_path
from cortex_ref.graph_walk import Reached, walk
from cortex_ref.memory.errors import NotFound
from cortex_ref.memory.fields import Record

MOST_RESULTS = 300


def blast_radius(index: CodeIndex, target: str, depth: int, include_tests: bool) -> Record:
    starts, steps = _reach(index, target)
    steps = [step for step in steps if include_tests or not _is_test_code(step.node)]
    near = [step for step in steps if step.depth <= depth]
    return {
        "target": starts,
        "total": len(near),
        "affected": [{"name": name, "depth": hops, "via": via} for name, hops, via in near[:MOST_RESULTS]],
        "further_away": len(steps) - len(near),
    }


def tests(index: CodeIndex, target: str, hops: int) -> Record:
    starts, steps = _reach(index, target)
    classes = {node(each["file"], each["name"]) for each in index.symbols if each["kind"] == "class"}
    holders = {
        node(each["file"], each["name"].partition(".")[0])
        for each in index.symbols
        if each["kind"] == "func" and each["name"].rpartition(".")[2].startswith("test")
    }
    # A test class may inherit all of its tests.
    holders |= {name for name in classes if name.rpartition("::")[2].startswith("Test")}
    found = [
        (name, depth)
        for name, depth, _ in [*(Reached(start, 0, start) for start in starts), *steps]
        if is_test(file_of(name)) and (name in holders or name in index.files)
    ]
    near = [{"test": name, "hops": depth} for name, depth in found if depth <= hops]
    return {
        "target": starts,
        "total": len(near),
        "tests": near[:MOST_RESULTS],
        "further_away": len(found) - len(near),
    }


def _is_test_code(name: str) -> bool:
    return is_test(file := file_of(name)) or f"/{file}".endswith("/conftest.py")


def _reach(index: CodeIndex, target: str) -> tuple[list[str], list[Reached[str]]]:
    edges: Iterable[tuple[str, str]] = [(user, each) for user, used in index.uses.items() for each in used]
    starts = _files_named(index, target) or _symbols_named(index, target)
    if starts[0] in index.files:
        imports = [(file, each) for file, imported in index.imports.items() for each in imported]
        edges = [*imports, *((file_of(user), file_of(used)) for user, used in edges)]
    else:
        # Whatever holds a module as a whole may reach any name in it.
        edges = [
            *edges,
            *((user, start) for user, used in edges for start in starts if used == file_of(start)),
        ]
    dependants = defaultdict(set)
    for user, used in edges:
        dependants[used].add(user)
    return starts, list(walk(starts, lambda name: sorted(dependants[name])))


def _files_named(index: CodeIndex, target: str) -> list[str]:
    if target in index.files:
        return [target]
    return [
        each["file"]
        for each in index.symbols
        if each["kind"] == "module"
        and (each["name"] == target or ends_path(each["file"], target, index.root))
    ]


def _symbols_named(index: CodeIndex, target: str) -> list[str]:
    """A method stands for its class, since the type behind `x.method()` is not known."""
    modules = {each["file"]: each["module"] for each in index.symbols}
    names = [(each["file"], each["name"]) for each in index.symbols if each["kind"] != "module"]
    names += [(file_of(name), name.rpartition("::")[2]) for name in index.uses if name not in index.files]
    path, _, dotted = target.partition("::") if "::" in target else ("", "", target)
    found = {
        node(file, name.partition(".")[0])
        for file, name in names
        if f".{modules[file]}.{name}".endswith(f".{dotted.replace('::', '.')}")
        and (not path or ends_path(file, path, index.root))
    }
    if found:
        return sorted(found)
    if by_last_name := [file for file, module in modules.items() if f".{module}".endswith(f".{target}")]:
        return by_last_name
    for file, reason in index.skipped.items():
        if ends_path(file, path or target, index.root):
            raise NotFound(f"{file} is not indexed: {reason}")
    missing = f" Not indexed: {', '.join(list(index.skipped)[:10])}." if index.skipped else ""
    raise NotFound(f"No indexed file, module or symbol is named {target[:200]!r}.{missing}")
