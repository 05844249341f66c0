"""Keep an unconfined server out of the user's own folders."""

import os
import re
import shutil
from dataclasses import replace
from pathlib import Path

from hookproof.engine.lab import Lab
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

    names = "|".join(re.escape(str(path)) for path in launch.linked)
    named = re.compile(rf"""(?<![^\s=:;'"])(?:{names})(?![^/\s:;'"])""")

    def moved(word: str) -> str:
        return named.sub(lambda found: str(copy_of(Path(found[0]))), word)

    program, *arguments = launch.argv
    if "/" not in program and named.match(on_path := shutil.which(program) or ""):
        program = on_path  # as with the project's virtualenv activated
    return replace(
        launch,
        argv=[*map(moved, (program, *arguments))],
        env={name: moved(value) for name, value in launch.env.items()},
        cwd=Path(moved(str(launch.cwd))),
        install=Path(moved(str(launch.install))),
        linked=(),
    )
