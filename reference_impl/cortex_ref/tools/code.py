"""The tools that index Python source and answer questions about it."""

from dataclasses import replace
from pathlib import Path

from cortex_ref.code_index import impact, structure
from cortex_ref.code_index.index import CodeIndex
from cortex_ref.code_index.lookup import KINDS, symbols
from cortex_ref.code_index.structure import LEAST_TOKENS, MOST_TOKENS
from cortex_ref.memory.errors import Forbidden, Invalid
from cortex_ref.memory.fields import MAX_LIMIT, Record, required_text
from cortex_ref.tools.declare import (
    ONE_PROJECT,
    ToolContext,
    count,
    flag,
    integer,
    observation_id,
    text,
    tool,
)
from cortex_ref.tools.relations import neighbours

_MOST_HOPS = 50
_TARGET = text(
    "A file, a module, or a symbol such as `total`, `Cart.add` or `shop.cart.total`.", required=True
)


def _index(setting: ToolContext, given: Record) -> CodeIndex:
    return CodeIndex.load(setting.store, given["project"])


@tool(
    "replaces",
    path=replace(text("The project's folder.", default="."), is_redacted=False),
    project=ONE_PROJECT,
    max_files=count("Files to index.", 500, 2000),
)
def ingest_code(setting: ToolContext, given: Record) -> Record:
    """Index a folder's Python source for the other code tools. It replaces the project's earlier index."""
    try:
        root = Path(setting.code_root or "", given["path"]).expanduser().resolve()
        is_folder = root.is_dir()
    except (OSError, RuntimeError, ValueError) as error:
        raise Invalid(f"path cannot be used: {error}") from None
    if setting.code_root and not root.is_relative_to(setting.code_root):
        raise Forbidden("over HTTP, path must be inside the folder that the server was started in")
    if not is_folder:
        raise Invalid(f"path must be a folder, and {str(root)!r} is none")
    index = CodeIndex.build(root, given["max_files"])
    index.save(setting.store, required_text(given, "project"))
    counts = {"files": len(index.files), "symbols": len(index.symbols)}
    return {"project": given["project"], **counts, **index.gaps()}


@tool(
    "reads",
    project=ONE_PROJECT,
    file=text("Only this file, by its path or the end of it."),
    kind=text("Only this kind. Python has func, class and module.", enum=list(KINDS)),
    package=text("Only this package or module, such as `shop.billing`."),
    query=text("Part of the name, in any letter case."),
    is_regex=flag("Read query as a Python regular expression."),
    limit=count("Symbols.", 100, 1000),
)
def get_code_symbols(setting: ToolContext, given: Record) -> Record:
    """Look up the modules, classes, functions and methods of the indexed code."""
    index = _index(setting, given)
    found = symbols(index, given)
    return {"total": len(found), "symbols": found[: given["limit"]], **index.gaps()}


@tool(
    "reads",
    target=_TARGET,
    observation_id=observation_id("A memory about the change, whose links to add.", required=False),
    project=ONE_PROJECT,
    max_depth=integer("Dependencies to follow.", 3, _MOST_HOPS),
    depth=integer("Another name for max_depth, which it overrides.", None, _MOST_HOPS),
    include_tests=flag("List tests too."),
)
def get_blast_radius(setting: ToolContext, given: Record) -> Record:
    """List the code that depends on a file or symbol, nearest first, before you change it."""
    index, depth = _index(setting, given), given.get("depth") or given["max_depth"]
    radius = impact.blast_radius(index, required_text(given, "target"), depth, given["include_tests"])
    if "observation_id" in given:
        radius["memories"] = neighbours(setting.store, given["observation_id"], depth, MAX_LIMIT)
    return radius | index.gaps()


@tool("reads", target=_TARGET, project=ONE_PROJECT, hops=integer("Dependencies to follow.", 3, _MOST_HOPS))
def code_tests(setting: ToolContext, given: Record) -> Record:
    """List the tests that reach a file or symbol, as ids that pytest takes."""
    index = _index(setting, given)
    return impact.tests(index, required_text(given, "target"), given["hops"]) | index.gaps()


@tool("reads", project=ONE_PROJECT)
def detect_cycles(setting: ToolContext, given: Record) -> Record:
    """List the groups of files that import each other in a circle."""
    index = _index(setting, given)
    return {"cycles": structure.cycles(index), **index.gaps()}


@tool("reads", project=ONE_PROJECT)
def analyze_architecture(setting: ToolContext, given: Record) -> Record:
    """Show the code's folders with what each depends on, and the files that most others import."""
    index = _index(setting, given)
    return {"clusters": structure.clusters(index), "hubs": structure.hubs(index), **index.gaps()}


@tool(
    "reads",
    project=ONE_PROJECT,
    budget=integer("Its size, at 4 characters a token.", 2048, MOST_TOKENS, LEAST_TOKENS),
)
def code_map(setting: ToolContext, given: Record) -> str:
    """Outline the indexed code within a size, the most imported files first."""
    return structure.outline(_index(setting, given), given["budget"])
