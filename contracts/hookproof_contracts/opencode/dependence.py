"""Whether a plugin depends on a field that the host never sends: play a session with it, and without."""

import json
import re
from concurrent.futures import Future
from dataclasses import replace

from hookproof.hosts.opencode.scenario import OpenCodeScenario, SuppliedField
from hookproof.hosts.opencode.trace import OpenCodeTrace
from hookproof_contracts.opencode.evidence import OpenCodeEvidence

_EFFECTS = ("client", "spawn", "connect", "print", "lost", "rejected", "stray", "ran")


def start_comparison(
    evidence: OpenCodeEvidence, scenario: OpenCodeScenario, field: SuppliedField
) -> list[Future[OpenCodeTrace]]:
    """Twice without it, to learn what varies anyway, and then with it."""
    plain = replace(scenario, keeps_files=True)
    again = replace(plain, name=f"{plain.name}, again")
    given = replace(plain, name=f"{plain.name}, with {'.'.join(field.path)}", supplied=(field,))
    return [evidence.start(each) for each in (plain, again, given)]


def acts_differently(played: list[Future[OpenCodeTrace]], *, counts_lines: bool) -> bool:
    """Other lines are no harm where they are only another way to the same end."""
    plain, again, given = (_effects(future.result(), counts_lines) for future in played)
    return any(plain.get(key) == again.get(key) != given.get(key) for key in {*plain, *given})


def _effects(trace: OpenCodeTrace, counts_lines: bool) -> dict[object, object]:
    """By where each was seen. Numbers are left out, since times and ids differ."""

    def steady(value: object) -> str:
        return re.sub(r"\d+", "0", trace.masked(json.dumps(value, default=str)))

    seen: dict[object, list[str]] = {}
    for call in trace.calls:
        place = call.file, call.hook, call.about, call.step, call.tool_call
        seen.setdefault((*place, "end"), []).append(steady([call.ending, call.error, call.added]))
        for note in (note for note in call.notes if note.kind in _EFFECTS):
            seen.setdefault((*place, note.kind), []).append(steady(note.details))
    files: dict[object, object] = {
        steady(name): steady(data.decode(errors="replace")) for name, data in trace.files.items()
    }
    return {
        **{place: sorted(effects) for place, effects in seen.items()},
        **files,
        "requests": sorted(steady([request.target, request.body]) for request in trace.requests),
        "model": [steady(request.text) for request in trace.model],
        "lines": dict(trace.coverage.covered) if counts_lines else None,
    }
