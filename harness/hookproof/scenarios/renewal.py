"""New cassettes replace the old ones only after they have passed a replay."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.common.atomic_write import write_whole
from hookproof.engine.discovery import suites_named
from hookproof.engine.job import Job
from hookproof.engine.lab import Lab
from hookproof.model.results import Report
from hookproof.scenarios.binding import BoundScenario
from hookproof.scenarios.cassette import cassette_of, read_cassette
from hookproof.scenarios.suite import Scripted, contracts_of, targets_of
from hookproof.scenarios.written import WrittenScenario


def destination(cassette: Path, *, has_passed: bool) -> Path:
    is_free = has_passed or not os.path.lexists(cassette)
    return cassette if is_free else cassette.with_name(f"{cassette.name}.failed")


def refuse_unfit_files(script: WrittenScenario, real_values: Mapping[str, str]) -> None:
    """Before the service has acted on any request."""
    cassette = cassette_of(script)[0]
    for path in {cassette, destination(cassette, has_passed=False)}:
        if path.exists() and path.stat().st_size:
            read_cassette(path)  # so that no other kind of file is replaced
    for name in sorted(real_values.keys() - script.world.get("env", {}).keys()):
        raise script.refusal(
            script.in_world("env"), f"give {name} a made-up value under `env`, for the replays"
        )


def replayed(file: str, casts: Sequence[BoundScenario], cassettes: Mapping[Path, bytes], lab: Lab) -> Report:
    """From scratch copies. No waiver applies, since a waived failure is a bad recording too."""

    def with_copy(cast: BoundScenario) -> BoundScenario:
        path, ignored = cassette_of(cast.script)
        write_whole({(copy := lab.sandboxes.folder() / path.name): cassettes[path]})
        world = {**cast.script.world, "cassette": {"file": str(copy), "ignore": ignored}}
        return replace(cast, script=replace(cast.script, world=world))

    [suite], ids, jobs = suites_named(["scenarios"]), {cast.script.id for cast in casts}, []
    for target in targets_of(file, [file]):
        assert isinstance(target, Scripted)  # the file has been read already
        if chosen := tuple(with_copy(cast) for cast in target.casts if cast.script.id in ids):
            target = replace(target, casts=chosen)
            jobs.append(Job(target, suite, tuple(contracts_of(target))))
    return Report(tuple(lab.each_target(lambda job: job.run(lab), jobs)))
