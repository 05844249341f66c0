"""Work in one project, then open an unrelated one whose folder has the same name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from hookproof.engine.follow_up import FollowUp
from hookproof.hosts.command_hooks.locations import find_text
from hookproof.hosts.command_hooks.plugin import Hook
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.sandbox.project import ProjectKind, Projects, set_origin
from hookproof_contracts.command_hooks.evidence import HookEvidence
from hookproof_contracts.command_hooks.state_trials.live import Live, Tried, try_live
from hookproof_contracts.command_hooks.state_trials.samples import gist, may_write, samples, world_of

LAST_PART_OF_A_PATH = r"\bbasename\b|##\*/|(?i:cwd|dir|root|project|path)\w*\)*\.name\b|\.pop\(\)|\[-1\]"
_RUNS = 20
_NAME, _OTHER_NAME = "webshop", "toolbox"


@dataclass(frozen=True)
class Namesake:
    path: str
    handler: Hook  # the one that answers otherwise


@FollowUp
def project_trials(evidence: HookEvidence) -> Tried[Namesake]:
    evidence.play()
    host = evidence.host
    naming = [run for run in samples(evidence) if find_text(host, run.handler, LAST_PART_OF_A_PATH)]
    writers = [run for run in naming if may_write(host, run) and _may_write_outside(run)]
    if not writers or host.plugin.scope == "project":
        return Tried()
    projects = Projects(host.lab.sandboxes, host.toolchain.which("git"))

    def trial(live: Live) -> Iterator[Namesake | None]:
        # They are laid out before any hook has run, so that none can have put a link in their place.
        others = [live.places.world / "clients" / name for name in (_NAME, _OTHER_NAME)]
        for number, project in enumerate(others):
            projects.create(ProjectKind.COMMITTED, project)
            set_origin(project, f"https://example.invalid/client/site-{number}.git")
        yield from _compare(live, writers, naming, *others)

    world = replace(world_of(naming), project_name=_NAME, origin=f"https://example.invalid/team/{_NAME}.git")
    return try_live(host, "second project", world, _RUNS, lambda live: Tried.of(trial(live)))


def _may_write_outside(run: HookRun) -> bool:
    return not run.changes or any(not c.path.is_relative_to(run.places.project) for c in run.changes)


def _compare(
    live: Live, writers: Sequence[HookRun], readers: Sequence[HookRun], namesake: Path, stranger: Path
) -> Iterator[Namesake | None]:
    for run in writers:
        live.run(run.handler, run.event)
    worked, project = live.files.save(), str(live.places.project)
    keyed = [
        path
        for path, stored in worked.items()
        if not path.startswith(project)
        and not path.endswith("/")
        and _NAME in (path + (stored.text or "")).replace(project, "").replace(project.replace("/", "-"), "")
    ]

    def answer(run: HookRun, project: Path, *, is_first: bool = False) -> object:
        live.files.restore({} if is_first else worked)
        return gist(live.run(run.handler, run.event, live.new_session(project)))

    for run in readers if keyed else ():
        # A new name may get another answer than a known one. With no state, the name must not matter.
        if answer(run, namesake) != answer(run, stranger) == answer(run, namesake, is_first=True):
            yield Namesake(live.shown(keyed[0]).replace(_NAME, "<folder name>"), run.handler)
            return
        yield None
