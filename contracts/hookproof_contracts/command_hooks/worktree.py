"""A hook that takes over the making of worktrees says where the new one is."""

import os
from collections.abc import Iterator

from hookproof import Finding
from hookproof.common.words import ends_of
from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.errors import CouldNotTest
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.gathering.symptoms import symptom_of
from hookproof_contracts.command_hooks.shared import contract, recorded

_ROLE = "WorktreeCreate"
_MAKES_ONE = r"\b(worktree|workspace)\W+add\b|\b(clone|checkout)\b"


@contract(
    "output.worktree-path",
    "A WorktreeCreate hook prints the path of the worktree that it has made.",
    source=recorded("The last line of such a hook's output must name a folder", "worktree"),
    prepare=HookEvidence.play,
)
def worktree_path(evidence: HookEvidence) -> Iterator[Finding]:
    runs = evidence.runs(lambda run: run.handler.role == _ROLE, f"The plugin has no {_ROLE} hook.")
    if any(map(_names_a_folder, runs)):  # one is enough, and the others may only take note
        return
    handlers = {handler for handler in evidence.plugin.handlers if handler.role == _ROLE}
    if any(map(symptom_of, runs)) or handlers - {run.handler for run in runs}:
        raise CouldNotTest(f"Not every {_ROLE} hook ran to its end.")
    run = next((run for run in runs if _last_line(run)), runs[0])
    if not any(c.is_folder for r in runs for c in r.changes) and any(
        find_text(evidence.host, handler, _MAKES_ONE) for handler in handlers
    ):
        raise CouldNotTest(f"The {_ROLE} hook made no worktree in the sample project.")
    line = _last_line(run)
    printed = f"ends its output with `{ends_of(run.places.masked(line), 100)}`" if line else "prints nothing"
    yield evidence.finding(
        run,
        f"The {run.handler.event} hook {printed}. It takes the place of the host's own `git worktree add`, "
        "so with no path every new worktree fails.",
        (run.handler.file, run.handler.line),
        "make the worktree and print its path as the last line, or take the hook off this event",
    )


def _last_line(run: HookRun) -> str:
    return run.completed.stdout.strip().rpartition("\n")[2].strip()


def _names_a_folder(run: HookRun) -> bool:
    """A trace does not show every folder, so whatever starts like a path is believed."""
    line = _last_line(run)
    made = {str(change.path) for change in run.changes if change.is_folder}
    return line.startswith(("/", ".")) or os.path.normpath(run.places.cwd / line) in made
