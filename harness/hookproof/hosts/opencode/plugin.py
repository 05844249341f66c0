"""An OpenCode plugin on disk: the modules that the host would import, and those that it would miss."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hookproof.common.lazy import lazy
from hookproof.engine.config import read_config
from hookproof.hosts.opencode import discover, imports
from hookproof.hosts.opencode.facts import HOOKS
from hookproof.hosts.opencode.shipment import Surroundings, unpublished
from hookproof.model.errors import Blocked
from hookproof.model.results import Target
from hookproof.sandbox.files import Shipment
from hookproof.sandbox.npm_packages import PRODUCTION, Packages, declared_in, find_packages, look_up
from hookproof.source.syntax import Script

_DOTTED_HOOKS = "|".join(re.escape(hook) for hook in HOOKS if "." in hook)
_PLUGIN_SIGNS = re.compile(rf"@opencode-ai/plugin|{_DOTTED_HOOKS}|\bevent\b\s*[:(]\s*(async|\(|\{{)")
_SERVER_SIGNS = re.compile(
    rf"{_DOTTED_HOOKS}|\b(server|tool|auth|event)\s*(:\s*(async\b|\{{)|\()|\bserver\s*[:,}}]|:\s*Plugin\s*="
)
_RETURNS_HOOKS = re.compile(rf"{_DOTTED_HOOKS}|\btool\s*:\s*\{{|:\s*Plugin\s*=")
_CODE = re.compile(r"=>|\bfunction\b")
_V2_SIGNS = re.compile(r"\b(setup|effect)\s*[:(,}]")
_TEST_FILE = re.compile(r"[._](test|spec|d)\.\w+$|/(__tests__|tests?|node_modules)/")


@dataclass(frozen=True)
class Module:
    path: Path
    options: Any = None
    tool: str | None = None  # for a file of tools, the name that its default export gets


@dataclass(frozen=True)
class Missed:
    """A plugin that the host does not find. `file` is where to say so."""

    file: Path
    name: str
    why: str  # suffix, subfolder, absent or no-entry


def is_test(file: str) -> bool:
    return bool(_TEST_FILE.search(f"/{file}"))


class LoadedPlugin:
    """Files are named from `base`, which lies above the target's folder if the code reaches out of it."""

    def __init__(self, target: Target) -> None:
        self.target = target
        root = target.root
        self.config = read_config(root)
        self.missed: list[Missed] = []
        self.is_package = False
        self.tui: Path | None = None  # the part of a package that the terminal interface loads
        # Bun follows a link, and then imports from the folder that it leads to.
        real = (
            replace(module, path=module.path.resolve()) for module in (*self._find(), *self._find_tools())
        )
        self.modules = list({module.path: module for module in real}.values())
        self._texts = imports.closure(module.path for module in self.modules)
        self.missed += self._overlooked()
        self._surroundings = Surroundings(root, self._texts, is_package=self.is_package)
        self.base = self._surroundings.base
        self.is_project = self.base == root and (root / ".opencode").is_dir()

    def _find(self) -> Iterator[Module]:
        root, entry = self.target.root, self.target.entry
        if entry:
            yield Module(entry, tool=entry.stem if _is_a_file_of_tools(entry, root) else None)
            return
        files = discover.scanned_in(discover.plugin_folders(root))
        listed = discover.listed_modules(root)
        if not files and not listed and not (files := discover.usual_modules(root)):
            files = self._package_entry()
        yield from map(Module, files)
        for config, path, options in listed:
            if found := imports.resolve(path / discover.read_object(path / "package.json").get("main", "")):
                yield Module(found, options)
            else:
                self.missed.append(
                    Missed(root / config, os.path.relpath(path, (root / config).parent), "absent")
                )

    def _find_tools(self) -> list[Module]:
        folders = [] if self.target.entry else discover.tool_folders(self.target.root)
        return [Module(file, tool=file.stem) for file in discover.scanned_in(folders)]

    def _package_entry(self) -> list[Path]:
        if not (entry := discover.package_entry(self.target.root)):
            return []
        if not (found := imports.resolve(entry)):
            named = os.path.relpath(entry, self.target.root)
            raise Blocked(
                f"package.json names {named}, which is missing.", "build it, or name the source module"
            )
        package = discover.read_object(self.target.root / "package.json")
        self.tui = discover.tui_entry(self.target.root)
        tui = self.tui and imports.resolve(self.tui)
        rest = "\n".join(imports.closure([found], without=tui).values())
        has_server, has_v2 = bool(_SERVER_SIGNS.search(rest)), bool(_V2_SIGNS.search(rest))
        declared = discover.declared_entry(package)
        # The terminal part needs the host's own packages and JSX, so a mere re-export of it is not imported.
        has_more = has_server or has_v2 or (declared and _CODE.search(rest))
        if tui and not has_more and "./server" not in package["exports"]:
            return []
        # The v2 loader imports a package by its name, which `exports["."]` answers.
        if isinstance(package.get("exports"), dict) and not declared and (has_server or not has_v2):
            self.missed.append(
                Missed(
                    self.target.root / "package.json", os.path.relpath(entry, self.target.root), "no-entry"
                )
            )
        self.is_package = True
        return [found]

    def _overlooked(self) -> Iterator[Missed]:
        listed = {imports.resolve(path) for _, path, _ in discover.listed_modules(self.target.root)}
        entry = self.target.entry
        for folder in (*discover.plugin_folders(self.target.root), *discover.tool_folders(self.target.root)):
            is_meant = (
                discover.exports_a_tool if folder.name in discover.TOOL_FOLDERS else looks_like_a_plugin
            )
            if entry:
                is_passed_over = entry.parent == folder and entry.suffix not in discover.SCANNED_SUFFIXES
                files = [entry] if is_passed_over else []
            else:
                below = (file for file in sorted(folder.rglob("*")) if os.path.isfile(file))
                files = [f for f in below if os.access(f, os.R_OK) and f.resolve() not in self._texts]
            for file in files:
                name = file.relative_to(folder).as_posix()
                is_code = file.suffix in discover.MODULE_SUFFIXES and file.is_file() and not is_test(name)
                if is_code and file not in listed and is_meant(file.read_text(errors="replace")):
                    yield Missed(file, name, "suffix" if file.parent == folder else "subfolder")

    def name_of(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.base)).as_posix()

    def shown(self, file: str) -> str:
        """A file as reports name it."""
        return Path(os.path.relpath(self.base / file, self.target.root)).as_posix()

    @lazy
    def _checkout(self) -> Shipment:
        whole = self._surroundings.shipment()
        whole.require_readable(self.text)
        return whole

    @lazy
    def unpublished(self) -> set[str]:
        if not self.is_package:
            return set()
        # The tools of the package's own project are not installed from npm.
        of_tools = imports.closure(module.path for module in self.modules if module.tool)
        left_out = unpublished(self._checkout, self.name_of(self.modules[0].path))
        return left_out - set(map(self.name_of, of_tools))

    @lazy
    def shipment(self) -> Shipment:
        whole = self._checkout
        return replace(whole, files=tuple(file for file in whole.files if file not in self.unpublished))

    @property
    def sources(self) -> list[Path]:
        return list(self._texts)

    @property
    def depends_on(self) -> list[Path]:
        """What a change must touch to matter. An import that leads nowhere may be of a deleted file."""
        aimed_at = [path for file, text in self._texts.items() for path in imports.aimed_at(file, text)]
        around = self._surroundings
        return [*around.named, *aimed_at, *([self.base] if around.reads_files else [])]

    @lazy
    def scripts(self) -> dict[str, Script]:
        code = {self.name_of(file): text for file, text in self._texts.items() if file.suffix != ".json"}
        return {
            name: Script(name, "typescript" if name.endswith("ts") else "javascript", text)
            for name, text in code.items()
        }

    @lazy
    def text(self) -> str:
        return "\n".join(self._texts.values())

    @lazy
    def packages(self) -> set[str]:
        """All that it imports by name, built-in modules included."""
        return {imports.package_of(name) for name in imports.specifiers(self.text) if name[0] not in "./"}

    @lazy
    def package_folders(self) -> list[Path]:
        """The folders whose package.json and node_modules its modules see."""
        above = (folder for file in self._texts for folder in file.parents)
        return [
            f for f in dict.fromkeys(above) if (f / "node_modules").is_dir() or (f / "package.json").is_file()
        ]

    @lazy
    def installed(self) -> Packages:
        """The packages that it imports or depends on, and the dev tools that its code names."""
        wanted, words = [], set(re.findall(r"(?:@[\w.-]+/)?\w[\w.-]*", self.text))
        for folder in self.package_folders:
            named = words.intersection(declared_in(folder, ["devDependencies"]))
            wanted += [look_up(folder, n) for n in {*self.packages, *named, *declared_in(folder, PRODUCTION)}]
        return find_packages(self.base, filter(None, wanted))

    def is_helper(self, file: str) -> bool:
        """The host imports it only because of where it lies: it is a test, or another module's library."""
        is_one_of_several = len(self.modules) - len(self.tool_files) > 1 and file not in self.tool_files
        return is_one_of_several and (is_test(file) or self.base / file in self._libraries)

    @lazy
    def tool_files(self) -> dict[str, str]:
        """The name of the default export's tool, by file."""
        return {self.name_of(module.path): module.tool for module in self.modules if module.tool}

    @lazy
    def imported(self) -> set[Path]:
        """The files that another of its files imports."""
        return {path for file, text in self._texts.items() for path in imports.imported_by(file, text)}

    @lazy
    def _libraries(self) -> set[Path]:
        return {path for path in self.imported if not looks_like_a_plugin(self._texts.get(path, ""))}

    @property
    def may_use_v2(self) -> bool:
        return bool(_V2_SIGNS.search(self.text))


def _is_a_file_of_tools(file: Path, root: Path) -> bool:
    """By the folder that the host scans, or else by its exports."""
    if file.parent in (*discover.plugin_folders(root), *discover.tool_folders(root)):
        return file.parent.name in discover.TOOL_FOLDERS
    text = imports.closure([file])[file]
    return discover.exports_a_tool(text) and not _RETURNS_HOOKS.search(text)


def looks_like_a_plugin(text: str) -> bool:
    return bool(re.search(r"\bexports?\b", text) and _PLUGIN_SIGNS.search(text))
