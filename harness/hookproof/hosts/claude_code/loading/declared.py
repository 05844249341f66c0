"""What a manifest lists under a key: paths, objects, or both."""

import posixpath
from collections.abc import Iterator
from typing import Any

from hookproof.common.documents import Document, Pointer
from hookproof.hosts.claude_code import HOST
from hookproof.hosts.claude_code.discover import HOOKS
from hookproof.hosts.command_hooks.plugin import LoadedPlugin

_EXPERIMENTAL = ("themes", "monitors")


class Declared:
    def __init__(self, plugin: LoadedPlugin, manifest: Document) -> None:
        self.plugin, self.manifest = plugin, manifest
        self.found: set[str] = set()
        self.others: list[Declared] = []  # marketplace entries, whose paths are added

    def get(self, key: str) -> tuple[Pointer, Any]:
        """Where it stands, and its value or None. Under `experimental` it hides the one at the top."""
        top = self.manifest.value
        experimental = top.get("experimental")
        if key in _EXPERIMENTAL and isinstance(experimental, dict) and key in experimental:
            return ("experimental", key), experimental[key]
        return (key,), top.get(key)

    def _items(self, key: str) -> list[tuple[Pointer, Any]]:
        at, value = self.get(key)
        if key == "commands" and isinstance(value, dict):
            return [((key, name), c["source"]) for name, c in value.items() if "source" in c]
        return (
            [((*at, n), item) for n, item in enumerate(value)] if isinstance(value, list) else [(at, value)]
        )

    def objects(self, key: str) -> Iterator[tuple[Pointer, Any]]:
        return ((pointer, item) for pointer, item in self._items(key) if isinstance(item, dict))

    def paths_or(self, key: str, usual: str) -> list[str]:
        """For a key that replaces the usual file or folder."""
        kept = [usual] if self.get(key)[1] is None and self.plugin.ships(usual) else []
        return [*kept, *(path for path in self.paths(key) if path.split("/")[0] not in kept)]

    def paths(self, key: str) -> list[str]:
        found: list[str] = []
        for pointer, item in self._items(key):
            if not isinstance(item, str) or "://" in item:
                continue
            path, file, line = posixpath.normpath(item), self.manifest.file, self.manifest.line(pointer)
            complaint = why_not_found(self.plugin, path)
            if (
                key == "skills"
                and path in self.plugin.files
                and not (self.plugin.target.root / path).is_dir()
            ):
                complaint = "is a file", "name the folder that holds SKILL.md"
            if complaint:
                message = f"`{key}` names {item}, which {complaint[0]}."
                self.plugin.complain(
                    "manifest", message, file, line, complaint[1], group=f"{key} {complaint[0]}"
                )
            elif path in found or (key, path) == ("hooks", HOOKS):
                message = (
                    f"`{key}` names {item}, which is loaded already. {HOST} loads it once; "
                    "earlier versions report a duplicate."
                )
                self.plugin.complain("manifest", message, file, line, "remove it", harmless=True)
            else:
                found.append(path)
        found += (path for other in self.others if key != "hooks" for path in other.paths(key))
        self.found.update(found)
        return found


def why_not_found(plugin: LoadedPlugin, path: str) -> tuple[str, str] | None:
    """For a normalised path: what completes "which ...", and the fix."""
    if path.split("/")[0] in ("..", ""):
        return "is outside the plugin's folder", "move it into the plugin"
    if plugin.ships(path):
        return None
    if "\0" not in path and posixpath.exists(plugin.target.root / path):
        return "users do not get: it is empty, or git ignores it", "commit it"
    return "does not exist", "correct the path, or remove it"
