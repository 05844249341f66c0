"""The git state of a scenario's project: its branch, its remote and its staged files."""

import os
from collections.abc import Iterator

from hookproof.common.documents import Pointer
from hookproof.common.install_hints import install_hint
from hookproof.common.words import excerpt
from hookproof.engine.lab import Lab
from hookproof.fakes.world_extras import Folders
from hookproof.model.errors import Blocked
from hookproof.sandbox.project import set_branch, set_origin
from hookproof.sandbox.supervise import Command, run_together
from hookproof.sandbox.toolchain import find_toolchain
from hookproof.scenarios.workspace import StandIns
from hookproof.scenarios.world_files import described
from hookproof.scenarios.written import WrittenScenario

_TIME_LIMIT = 30.0  # seconds


def set_git(script: WrittenScenario, folders: Folders, stand_ins: StandIns, lab: Lab) -> None:
    """git runs in the sandbox, since the world's files may have configured it to start programs."""
    set_origin(folders.project, script.world.get("origin"))
    set_branch(folders.project, script.world.get("branch"))
    env = {"HOME": str(folders.home), "GIT_CONFIG_NOSYSTEM": "1", "PATH": os.defpath}
    for at, words in _commands(script, stand_ins):
        if not (git := find_toolchain(["git"]).which("git")):
            raise Blocked("The scenario's world needs git, which is missing here.", install_hint("git"))
        command = Command(
            [git, "--literal-pathspecs", *words], env, folders.project, b"", lambda _: _TIME_LIMIT
        )
        [done] = run_together(lab.sandboxes.box_of(folders.world), [command])
        if done.exit != 0:
            raise script.refusal(at, f"git refuses it: {excerpt(stand_ins.mask(done.stderr)) or done.ending}")


def _commands(script: WrittenScenario, stand_ins: StandIns) -> Iterator[tuple[Pointer, list[str]]]:
    world = script.world
    if world.get("project") == "worktree":  # its `.git` is a file
        if "origin" in world:
            yield script.in_world("origin"), ["remote", "add", "--", "origin", world["origin"]]
        if "branch" in world:
            yield script.in_world("branch"), ["branch", "-m", world["branch"]]
    for name in (name for name, table in described(script).items() if table.get("staged")):
        yield script.in_world("files", name), ["add", "--force", "--", str(stand_ins.path(name))]
