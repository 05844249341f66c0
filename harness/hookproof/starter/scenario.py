"""A first scenario. Its expectations are what the plugin was seen to do, and it is kept only if it passes."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from hookproof.common.volatile import steadied
from hookproof.engine.lab import Lab
from hookproof.model.errors import Blocked, NotExercised, UsageError
from hookproof.scenarios.binding import Candidate, cast_of
from hookproof.scenarios.judging import Play, breakages, findings, play
from hookproof.scenarios.written import Table, scripts_in
from hookproof.scenarios.yaml_file import parse_yaml

_MOST_TRIES = 12
_EXAMPLES = {
    "tool": """
  # keeps .env safe:
  #   - tool: {write}
  #     with: {{{path}: .env}}
  #     expect: denied
""",
    "call": """
  # finds a note:
  #   - call: search
  #     with: {{query: hello}}
  #     expect: {{outcome: succeeds, model: hello}}
""",
}


def first_scenario(candidate: Candidate, folder: Path, lab: Lab) -> tuple[str, str | None]:
    """The text under `scenarios:`, and why it does not pass, if no step would."""
    target, player = candidate
    names = ("write", "filePath") if target.surface == "opencode" else ("Write", "file_path")
    example = _EXAMPLES["call" if "call" in player.kinds else "tool"].format(write=names[0], path=names[1])
    steps, obstacles = list(islice(player.starters(), _MOST_TRIES)), list[str]()
    for step in steps:
        try:
            played = _played(candidate, folder, lab, _written(step, {}), obstacles)
            for expect in _expectations(played) if played else ():
                if _played(candidate, folder, lab, text := _written(step, expect), obstacles, judged=True):
                    return text + example, None
        except (Blocked, NotExercised, UsageError) as error:
            obstacles.append(str(error))
    outcome = "succeeds" if "list" in steps[0] else "allowed"
    return _written(steps[0], {"outcome": outcome}) + example, next(
        iter(obstacles), "No step reached the plugin."
    )


def _played(
    candidate: Candidate, folder: Path, lab: Lab, text: str, obstacles: list[str], *, judged: bool = False
) -> Play | None:
    [script] = scripts_in(parse_yaml(f"scenarios:\n{text}".encode(), "starter"), folder)
    cast = cast_of(script, [candidate])
    played = lab.start(script.id, lambda: play(cast, lab)).result()
    found = [each.message for each in (findings(cast, lab, played) if judged else breakages(cast, played))]
    obstacles += found
    return played if played.steps[0].ran and not found else None


def _expectations(played: Play) -> Iterator[Table]:
    """The most telling first. A text may differ from run to run, and then the outcome alone is kept."""
    seen = played.seen(0)
    outcome = {"outcome": seen.happened.outcomes[0]}
    for audience in ("model", "user"):
        text = steadied(seen.text(audience))
        # An error may be the sandbox's, and then no user sees it.
        if not re.search(r"(?i)error|not found|no such", text) and (
            words := re.search(r"[^\W\d_][^\d<\n]{2,39}", text)
        ):
            yield {
                **outcome,
                audience: words[0].rpartition(" ")[0]
                if len(words[0]) == 40 and " " in words[0]
                else words[0],
            }
    yield outcome


def _written(step: Table, expect: Table) -> str:
    def scalar(value: object) -> str:
        is_plain = (
            isinstance(value, str)
            and re.fullmatch(r"[A-Za-z][\w.]*", value)
            and value not in ("true", "null")
        )
        return str(value) if is_plain else json.dumps(value, ensure_ascii=not str(value).isprintable())

    kind, subject = next(iter(step.items()))
    name = {"list": f"offers its {subject}", "prompt": "handles a prompt"}.get(kind, f"handles {subject}")
    lines = [f"{key}: {scalar(value)}" for key, value in step.items()]
    lines += ["expect:", *(f"  {key}: {scalar(value)}" for key, value in expect.items())] if expect else []
    return f"  {name}:\n    - " + "\n      ".join(lines) + "\n"
