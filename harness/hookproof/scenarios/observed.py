"""Write a scenario that expects what a plugin was seen to do. `init` and `replay --save` both use it."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import yaml

from hookproof.common.volatile import steady_parts
from hookproof.engine.lab import Lab
from hookproof.scenarios.binding import BoundScenario, Candidate, cast_of
from hookproof.scenarios.expectations import Seen
from hookproof.scenarios.judging import Play, breakages, findings, play
from hookproof.scenarios.texts import each_text
from hookproof.scenarios.written import Table, scripts_in
from hookproof.scenarios.yaml_file import parse_yaml

_PLAYS = 3  # only what all of them show is expected
_TELLING, _LONGEST = 16, 60  # characters of a text
_MOST_FILES = 3
_MAY_BE_THE_SANDBOX = re.compile(r"(?i)error|not found|no such")
_USUAL = ("allowed", "ignored")


@dataclass(frozen=True)
class Observed:
    steps: Sequence[Table]  # each with its `expect`
    outcomes: Sequence[str]
    has_run: bool  # the last step reached the plugin
    crashes: Sequence[str]
    obstacles: Sequence[str]  # why it does not pass as it is


def is_telling(step: Table) -> bool:
    """Whether a hook that does nothing would fail it."""
    return step.get("expect", _USUAL[0]) not in _USUAL


def bound(steps: Sequence[Table], candidate: Candidate, folder: Path) -> BoundScenario:
    """Raises UsageError for a step that a scenario cannot have."""
    text = f"scenarios:\n{scenario_text('it', steps)}"
    [script] = scripts_in(parse_yaml(text.encode(), "the new scenario"), folder)
    return cast_of(script, [candidate])


def observe(steps: Sequence[Table], candidate: Candidate, folder: Path, lab: Lab) -> Observed:
    cast = bound(steps, candidate, folder)
    started = [lab.start(cast.script.id, partial(play, cast, lab)) for _ in range(_PLAYS)]
    plays = [future.result() for future in started]
    expected = [_expected(step, [each.seen(n) for each in plays]) for n, step in enumerate(steps)]
    if not any(is_telling({"expect": _short(expect)}) for expect in expected if expect):
        expected[-1] |= _files(steps, plays)
    written = [
        {**step, **({"expect": _short(e)} if e else {})} for step, e in zip(steps, expected, strict=True)
    ]
    judged = bound(written, candidate, folder)
    return Observed(
        written,
        [step.outcomes[0] if step.outcomes else "" for step in plays[0].steps],
        plays[0].steps[-1].ran,
        [found.message for found in breakages(cast, plays[0])],
        [found.message for each in plays for found in findings(judged, lab, each)],
    )


def _short(expect: Table) -> Table | str:
    return str(expect["outcome"]) if expect.keys() == {"outcome"} else expect


def _expected(step: Table, seen: Sequence[Seen]) -> dict[str, Any]:
    """Nothing is expected of a step that reached no handler, so that a later one may take it up."""
    first = seen[0].happened
    if not (first.ran or first.faults):
        return {}
    is_settled = first.outcomes and not first.unsure
    is_steady = all(each.happened.outcomes[:1] == first.outcomes[:1] for each in seen)
    expect: dict[str, Any] = {"outcome": first.outcomes[0]} if is_settled and is_steady else {}
    if first.faults:
        return expect
    for audience in ("model", "user"):
        others = [each.text(audience) for each in seen]
        texts = [seen[0].stage.stand_ins.mask(text) for text in getattr(first, audience)]
        pieces = [piece for text in sorted(texts) if (piece := _piece(text, others))]
        wish = [*dict.fromkeys(pieces[: 3 if "list" in step else None])]
        if not wish and all(text.strip() and not _MAY_BE_THE_SANDBOX.search(text) for text in others):
            expect[audience] = True
        elif wish and (one := wish if wish[1:] else wish[0]) != expect.get("model"):
            expect[audience] = one
    return {**expect, **_new_input(step, seen)}


def _piece(text: str, others: Sequence[str]) -> str:
    """The first run of words that says something, and that is in all the `others`."""
    found = ""
    for part in (part for part in steady_parts(text) if not _MAY_BE_THE_SANDBOX.search(part)):
        words = [*re.finditer(r"\S+", part[: 4 * _LONGEST])]
        for number, start in enumerate(words):
            runs = (part[start.start() : end.end()] for end in reversed(words[number:]))
            fitting = (run for run in runs if len(run) <= _LONGEST and all(run in o for o in others))
            if re.search(r"[^\W\d_]{2}", run := next(fitting, "")):
                found = max(found, run, key=len)
            if len(found) >= _TELLING:
                return found
    return found


def _new_input(step: Table, seen: Sequence[Seen]) -> Table:
    given = step.get("with", {})
    given = given.get("tool_input", {}) if "event" in step else given
    first, *others = (each_text(each.happened.input or {}, each.stage.stand_ins.mask) for each in seen)
    changed = {
        key: first[key]
        for key, old in given.items()
        if isinstance(old, str) and isinstance(first.get(key), str) and "path" not in key.lower()
        if first[key] != old and all(other.get(key) == first[key] for other in others)
    }
    return {"input": changed} if changed and "tool" in step else {}


def _files(steps: Sequence[Table], plays: Sequence[Play]) -> Table:
    """For a plugin that says nothing. In the project, a file may be the tool's own."""
    has_calls = any("tool" in step for step in steps)
    names = [
        name
        for name in plays[0].stage.written
        if all(name in each.stage.files for each in plays) and not re.search(r"\d|/\.git/|__pycache__", name)
        if name.startswith(("~/", "<data>/", "<tmp>/")) or not (has_calls or name.startswith(("<", ".git/")))
    ]
    return {"files": dict.fromkeys(names[:_MOST_FILES], True)} if names else {}


def scenario_text(name: str, steps: Sequence[Table]) -> str:
    """What goes under `scenarios:`."""
    return "".join(f"  {line}\n" for line in _lines({name: list(steps)}))


def _lines(value: Any) -> Iterator[str]:
    for key, item in value.items() if isinstance(value, dict) else ((None, item) for item in value):
        head = "-" if key is None else f"{_scalar(key)}:"
        if not (item and isinstance(item, dict | list)):
            yield f"{head} {_scalar(item)}"
            continue
        first, *rest = _lines(item)
        yield from [f"- {first}"] if key is None else [head, f"  {first}"]
        yield from (f"  {line}" for line in rest)


def _scalar(value: Any) -> str:
    """On one line. A text is left plain only where no reader could take it for anything else."""
    if not isinstance(value, str):
        return json.dumps(value)
    is_plain = re.fullmatch(r"[A-Za-z][-\w./ ]*(?<! )", value) and isinstance(yaml.safe_load(value), str)
    text = value.encode(errors="replace").decode()
    return (
        text if is_plain else yaml.safe_dump(text, default_style='"', allow_unicode=True, width=2**31).strip()
    )
