"""The short forms of expectations, written out."""

import shlex
from typing import Any

from hookproof.scenarios.written import Table, WrittenScenario


def expected_spawn(spec: Any) -> Table:
    if not isinstance(spec, str):
        return dict(spec)
    program, *args = shlex.split(spec)
    return {"program": program, "args": args}


def expected_request(spec: Any) -> Table:
    return {"to": spec} if isinstance(spec, str) else dict(spec)


def expected_spawns(script: WrittenScenario) -> list[Table]:
    return [expected_spawn(spec) for _, expect in script.expectations for spec in expect.get("spawns", ())]
