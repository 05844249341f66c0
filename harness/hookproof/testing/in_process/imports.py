"""Import a plugin's modules from its own folder, where breakpoints and coverage look for them."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import spec_from_file_location
from pathlib import Path
from types import ModuleType
from unittest.mock import patch


@dataclass(frozen=True)
class Sources:
    """A finder that looks in the sandbox's copy of the plugin, and loads the file that was copied."""

    copy: Path
    original: Path

    def original_of(self, file: str) -> str:
        path = Path(os.path.normpath(file))
        if path.is_relative_to(self.copy) and (own := self.original / path.relative_to(self.copy)).is_file():
            return str(own) if own.read_bytes() == path.read_bytes() else file  # a world may replace one
        return file

    def find_spec(self, name: str, path: Sequence[str] | None, _: object = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path)
        if spec and spec.origin and (own := self.original_of(spec.origin)) != spec.origin:
            folders = spec.submodule_search_locations
            return spec_from_file_location(name, own, submodule_search_locations=folders)
        return None

    def holds(self, module: ModuleType) -> bool:
        """A virtualenv inside the plugin's folder holds libraries, which are not the plugin's."""
        names = getattr(module, "__dict__", {})
        try:
            places = [Path(place) for place in (names.get("__file__"), *names.get("__path__", ())) if place]
        except (TypeError, KeyError):  # some libraries put other things there
            return False
        return any(
            "site-packages" not in place.parts
            and (place.is_relative_to(self.copy) or place.is_relative_to(self.original))
            for place in places
        )


@contextmanager
def importing(sources: Sources, folders: Sequence[str]) -> Iterator[None]:
    """The plugin's modules that the test has imported are shared, with their patches. Its others are fresh.

    Libraries stay loaded afterwards, since many cannot be imported twice.
    """
    before = dict(sys.modules)
    own = {name.partition(".")[0] for folder in folders if os.path.isdir(folder) for name in _modules(folder)}
    for name, module in before.items():
        top = name.partition(".")[0]
        if top in own and top not in sys.stdlib_module_names and not sources.holds(module):
            del sys.modules[name]  # a namesake, such as another plugin's `utils`
    finders = [*sys.meta_path]
    finders.insert(finders.index(PathFinder), sources)
    try:
        with patch.multiple(sys, path=[*folders, *sys.path], meta_path=finders, dont_write_bytecode=True):
            yield
    finally:
        for name in [n for n, module in [*sys.modules.items()] if n not in before and sources.holds(module)]:
            del sys.modules[name]
        sys.modules.update(before)


def _modules(folder: str) -> Iterator[str]:
    from pkgutil import iter_modules

    return (module.name for module in iter_modules([folder]))
