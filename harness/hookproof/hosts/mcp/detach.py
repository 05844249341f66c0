"""Keep an unconfined server out of the user's own folders."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from hookproof.engine.lab import Lab
from hookproof.hosts.mcp.mirror import named_paths
from hookproof.hosts.mcp.server import Launch
from hookproof.sandbox.scratch_copies import Originals, link_targets


def detached(launch: Launch, world: Path, lab: Lab) -> Launch:
    """The same start, with each link and word that led into `launch.linked` leading to a copy."""
    if lab.sandboxes.is_confined or not launch.linked:
        return launch
    originals = Originals(frozenset(launch.linked), are_projects=True)
    copy_of = link_targets(originals, lab.sandboxes, world)
    for folder, children, files in os.walk(world):
        for link in filter(Path.is_symlink, (Path(folder, name) for name in (*children, *files))):
            if originals.hold(real := Path(os.path.realpath(link))):
                link.unlink()
                link.symlink_to(copy_of(real))

    program, *arguments = launch.argv
    on_path = "" if "/" in program else shutil.which(program) or ""
    ways = _ways_into(originals, named_paths(world, [on_path, *launch.argv, *launch.env.values()]))
    meanings = {str(way): way.resolve() for way in ways} | {str(path): path for path in launch.linked}
    names = "|".join(map(re.escape, meanings))
    named = re.compile(rf"""(?<![^\s=:;'"])(?:{names})(?![^/\s:;'"])""")

    def moved(word: str) -> str:
        return named.sub(lambda found: str(copy_of(meanings[found[0]])), word)

    if named.match(on_path):
        program = on_path  # as with the project's virtualenv activated
    return replace(
        launch,
        argv=[*map(moved, (program, *arguments))],
        env={name: moved(value) for name, value in launch.env.items()},
        cwd=Path(moved(str(launch.cwd))),
        install=Path(moved(str(launch.install))),
        linked=(),
    )


def _ways_into(originals: Originals, paths: Iterable[Path]) -> Iterator[Path]:
    """Other names for the originals, as when the home is a link, or /tmp is on macOS."""
    for path in paths:
        for above in reversed(path.parents):
            if originals.hold(above.resolve()):
                yield above
                break
