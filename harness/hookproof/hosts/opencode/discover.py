"""Recognise an OpenCode plugin. Every check imports this module, so it parses no code."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hookproof.common.documents import BOM, DocumentError, parse_json, read_text
from hookproof.hosts.opencode import SURFACE
from hookproof.model.results import Target

MODULE_SUFFIXES = (".ts", ".js", ".mts", ".mjs", ".cts", ".cjs", ".tsx", ".jsx")
USUAL_NAMES = ("plugin.ts", "cortex.ts")
SCANNED_SUFFIXES = (".ts", ".js")
PLUGIN_FOLDERS = ("plugin", "plugins")
TOOL_FOLDERS = ("tool", "tools")
CONFIG_FILES = ("opencode.json", "opencode.jsonc", ".opencode/opencode.json", ".opencode/opencode.jsonc")
_API = "@opencode-ai/plugin"
_JSONC_EXTRAS = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_EXPORTS_A_TOOL = re.compile(
    r"(?m)^export (default|const \w+(:[^=]+)? =) (tool\(|\{\s*(description|args)\s*:[\s\S]*\bexecute\b)"
)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*")|,(?=\s*[\]}])')


def discover(path: str) -> Iterator[Target]:
    given = Path(path).absolute()
    if given.is_file():
        if given.suffix in MODULE_SUFFIXES:
            folder = given.parent.resolve()
            yield Target(path, _owner_of(folder), SURFACE, folder / given.name)
    elif given.is_dir():
        root = _owner_of(given.resolve())
        has_modules = any(_holds_a_module(folder) for folder in plugin_folders(root))
        if (
            has_modules
            or tool_folders(root)
            or listed_modules(root)
            or any(unreadable_configs(root))
            or usual_modules(root)
            or package_entry(root)
        ):
            yield Target(path, root, SURFACE)


def needs_no_naming(target: Target) -> bool:
    """Many tools have a plugin.ts, and one in an npm package's source is checked with that package."""
    root = target.root
    is_scanned = plugin_folders(root) or tool_folders(root)
    if is_scanned or listed_modules(root) or any(unreadable_configs(root)) or package_entry(root):
        return True
    package = next((folder for folder in root.parents if (folder / "package.json").is_file()), None)
    speaks_of_it = any(
        b"opencode" in os.fsencode(root.name) + _content(module).lower() for module in usual_modules(root)
    )
    return speaks_of_it and not (package and package_entry(package))


def is_a_package(target: Target) -> bool:
    return bool(package_entry(target.root) or usual_modules(target.root))


def _content(file: Path) -> bytes:
    return file.read_bytes() if os.path.isfile(file) and os.access(file, os.R_OK) else b""


def _owner_of(folder: Path) -> Path:
    """The project or configuration folder that a `plugins` or `tools` folder belongs to."""
    if folder.name in (*PLUGIN_FOLDERS, *TOOL_FOLDERS) and folder.parent.name in (".opencode", "opencode"):
        folder = folder.parent
    return folder.parent if folder.name == ".opencode" else folder


def _holds_a_module(folder: Path) -> bool:
    return any(file.suffix in MODULE_SUFFIXES for file in folder.rglob("*"))


def _config_folders(root: Path, names: tuple[str, ...]) -> list[Path]:
    config = root if root.name == "opencode" else root / ".opencode"
    return [config / name for name in names if (config / name).is_dir()]


def plugin_folders(root: Path) -> list[Path]:
    return _config_folders(root, PLUGIN_FOLDERS)


def tool_folders(root: Path) -> list[Path]:
    """Those with a tool. Any repository may be named `opencode`, and keep its scripts in `tools`."""

    def holds_a_tool(folder: Path) -> bool:
        if root.name != "opencode" and scanned_in([folder]):
            return True
        modules = (file for file in folder.rglob("*") if file.suffix in MODULE_SUFFIXES)
        return any(exports_a_tool(_content(file).decode(errors="replace")) for file in modules)

    return [folder for folder in _config_folders(root, TOOL_FOLDERS) if holds_a_tool(folder)]


def scanned_in(folders: list[Path]) -> list[Path]:
    files = (file for folder in folders for file in sorted(folder.iterdir()))
    return [file for file in files if file.suffix in SCANNED_SUFFIXES and file.is_file()]


def exports_a_tool(text: str) -> bool:
    return bool(_EXPORTS_A_TOOL.search(text))


def usual_modules(root: Path) -> list[Path]:
    return [root / name for name in USUAL_NAMES if (root / name).is_file()]


def listed_modules(root: Path) -> list[tuple[str, Path, Any]]:
    """The configuration file, path and options of each local plugin in a `plugin` list."""
    found = []
    for file in CONFIG_FILES:
        listed = read_object(root / file).get("plugin")
        for entry in listed if isinstance(listed, list) else ():
            spec, options, *_ = (*entry, None, None) if isinstance(entry, list) else (entry, None)
            if isinstance(spec, str) and spec.startswith("."):
                found.append((file, (root / file).parent / spec, options))
    return found


def package_entry(root: Path) -> Path | None:
    """The module that the host loads from an npm package, if the package is a plugin."""
    package = read_object(root / "package.json")
    if _API not in declared_packages(package):
        return None
    named = declared_entry(package) or _export(package, ".") or package.get("module")
    return (
        root / named
        if isinstance(named, str)
        else next(filter(Path.is_file, (root / "index.ts", root / "index.js")), tui_entry(root))
    )


def tui_entry(root: Path) -> Path | None:
    """The module of a package that the terminal interface loads."""
    named = _export(read_object(root / "package.json"), "./tui")
    return root / named if isinstance(named, str) else None


def declared_entry(package: dict[str, Any]) -> str | None:
    entry = _export(package, "./server") or package.get("main")
    return entry if isinstance(entry, str) and entry.strip() else None


def _export(package: dict[str, Any], name: str) -> object:
    exports = package.get("exports")
    entry = exports.get(name) if isinstance(exports, dict) else exports if name == "." else None
    return entry.get("import", entry.get("default")) if isinstance(entry, dict) else entry


def declared_packages(package: dict[str, Any]) -> set[str]:
    tables = (table for key, table in package.items() if key.lower().endswith("dependencies"))
    return {name for table in tables if isinstance(table, dict) for name in table}


def unreadable_configs(root: Path) -> Iterator[tuple[str, DocumentError]]:
    """Configuration files that speak of plugins and do not parse."""
    for file, mark in (dict.fromkeys(CONFIG_FILES, b"plugin") | {"package.json": _API.encode()}).items():
        try:
            if (root / file).is_file() and mark in (root / file).read_bytes().replace(b"\0", b""):
                _parse(root / file)
        except DocumentError as error:
            yield file, error
        except OSError:
            continue


def read_object(file: Path) -> dict[str, Any]:
    """A JSON or JSONC file. Empty if it is missing or holds anything else."""
    try:
        value = _parse(file) if file.is_file() else None
    except DocumentError:
        return {}
    return value if isinstance(value, dict) else {}


def _parse(file: Path) -> Any:
    text = read_text(file).removeprefix(BOM)
    text = _JSONC_EXTRAS.sub(lambda found: found[1] or "\n" * found[0].count("\n"), text)
    return parse_json(_TRAILING_COMMA.sub(r"\1", text))
