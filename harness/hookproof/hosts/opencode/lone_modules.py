"""Recognise a plugin that is one module, in no package and no `plugins` folder. Users copy such a file."""

import os
import re
from pathlib import Path

from hookproof.hosts.opencode.discover import (
    MODULE_SUFFIXES,
    TOOL_FOLDERS,
    USUAL_NAMES,
    exports_a_tool,
    listed_modules,
    package_entry,
    plugin_folders,
    tool_folders,
    usual_modules,
)

_LARGEST = 500_000  # bytes
_NOT_SHIPPED = re.compile(r"\.(d|test|spec)\.\w+$")
_IMPORTS_THE_API = re.compile(rb"""(?m)^(import\b|\}|/\*\*| \*)[^\n]*["']@opencode-ai/plugin["']""")
_TYPED_EXPORT = re.compile(
    rb"(?m)^(export )?const \w+\s*:\s*Plugin\s*=|^\S.*\bsatisfies Plugin\b|\)\.Plugin\}"
)
_FACTORY = re.compile(rb"(?m)^export (default |const \w+ = )?async\b")
_HOOK = re.compile(rb"""(?m)^\s+(async )?["'](tool\.execute|chat|experimental\.\w+)\.[\w.]+["']\s*[:(]""")


def is_a_lone_module(file: Path) -> bool:
    if file.suffix not in MODULE_SUFFIXES or file.name in USUAL_NAMES or _NOT_SHIPPED.search(file.name):
        return False
    if not (os.path.isfile(file) and os.access(file, os.R_OK)) or file.stat().st_size > _LARGEST:
        return False
    code = file.read_bytes()
    uses_the_api = b"@opencode-ai/plugin" in code and _IMPORTS_THE_API.search(code)
    is_typed = uses_the_api and _TYPED_EXPORT.search(code)
    is_a_tool = (
        uses_the_api and file.parent.name in TOOL_FOLDERS and exports_a_tool(code.decode(errors="replace"))
    )
    is_named_for_it = "opencode" in "/".join(file.parts[-3:]).lower()
    is_a_plugin = is_typed or is_a_tool or (is_named_for_it and _FACTORY.search(code) and _HOOK.search(code))
    return bool(is_a_plugin) and not _is_part_of_another(file)


def _is_part_of_another(file: Path) -> bool:
    """It is checked with the package that holds it, or with the project whose plugins name it."""
    for folder in file.parents:
        scanned = (*plugin_folders(folder), *tool_folders(folder))
        loaded = [path for each in scanned for path in each.iterdir()]
        loaded += (*(path for _, path, _ in listed_modules(folder)), *usual_modules(folder))
        named = re.compile(rf"""/{re.escape(file.stem)}(\.\w+)?["']""".encode(errors="replace"))
        if package_entry(folder) or any(
            path.resolve() == file or (os.path.isfile(path) and named.search(path.read_bytes()))
            for path in loaded
        ):
            return True
        if os.path.lexists(folder / ".git"):
            break
    return False
