"""New cassettes replace the old ones only after they have passed a replay."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from hookproof.core.discovery import suites_named
from hookproof.core.job import Job
from hookproof.core.results import Report
from hookproof.core.writing import write_whole
from hookproof.sandbox.lab import Lab
from hookproof.scenarios.cassette import cassette_of, read_cassette
from hookproof.scenarios.casting import Cast
from hookproof.scenarios.script import Script
from hookproof.scenarios.suite import Scripted, contracts_of, targets_of


def destination(cassette: Path, *, has_passed: bool) -> Path:
    is_free = has_passed or not os.path.lexists(cassette)
    return cassette if is_free else cassette.with_name(f"{cassette.name}.failed")


def refuse_unfit_files(script: Script, real_values: Mapping[str, str]) -> None:
    """Before the service has acted on any request."""
    cassette = cassette_of(script)[0]
    for path in {cassette, destination(cassette, has_passed=False)}:
        if path.exists() and path.stat().st_size:
            read_cassette(path)  # so that no other kind of file is replaced
    for name in sorted(real_values.keys() - script.world.get("env", {}).keys()):
        raise script.refusal(
            script.in_world("env"), f"give {name} a made-up value under `env`, for the replays"
        )


def replayed(file: str, casts: Sequence[Cast], cassettes: Mapping[Path, bytes], lab: Lab) -> Report:
    """From scratch copies. No waiver applies, since a waived failure is a bad recording too."""

    def with_copy(cast: Cast) -> Cast:
        path, ignored = cassette_of(cast.script)
        write_whole({(copy := lab.folder() / path.name): cassettes[path]})
        world = {**cast.script.world, "cassette": {"file": str(copy), "ignore": ignored}}
        return replace(cast, script=replace(cast.script, world=world))

    [suite], ids, jobs = suites_named(["scenarios"]), {cast.script.id for cast in casts}, []
    for target in targets_of(file, [file]):
        assert isinstance(target, Scripted)  # the file has been read already
        if chosen := tuple(with_copy(cast) for cast in target.casts if cast.script.id in ids):
            target = replace(target, casts=chosen)
            jobs.append(Job(target, suite, tuple(contracts_of(target))))
    return Report(tuple(lab.each_target(lambda job: job.run(lab), jobs)))
