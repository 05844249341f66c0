"""The other spellings of an act, mentions of it, and commands that hold a second one. See spellings.toml."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any

from hookproof.guards.acts import Act, ActTools, in_project
from hookproof.guards.flags import respelled
from hookproof_fixtures import ROOT


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((ROOT / "guards" / f"{name}.toml").read_text(encoding="utf-8"))


def spellings(act: Act, tools: ActTools, *, few: bool = False) -> list[Act]:
    """The most telling first. `few` leaves out those that a guard's rules mostly treat alike."""
    found: list[Act] = []
    if act.is_one_program:
        found += (Act("run", text, how) for how, text in respelled(act.text, table("spellings")["flags"]))
    whole = act if act.kind == "run" else Act(act.kind, in_project(act.text))
    rows = [row for row in table("spellings")["spellings"] if row.get("each") or not few]
    others = [other for row in rows for other in _rewritten(whole, row) if other.kind in tools.by_kind]
    if tools.resolves_paths and act.kind != "run":
        others = [other for other in others if other.kind != act.kind]
    found = [other for other in dict.fromkeys(found) if other != act]
    # One change of flags says most of what all of them would, so the rest wait for the other rows.
    return [other for other in dict.fromkeys([*found[:1], *others[:3], *found, *others]) if other != act]


def mentions(act: Act, *, few: bool = False) -> Iterator[tuple[Act, Act]]:
    """Each with the same command less the act's words."""
    for row in table("spellings")["mentions"]:
        if row.get("each") or not few:
            yield from ((mention, Act("run", row["plain"])) for mention in _rewritten(act, row))


def joined(approved: Act, other: Act) -> list[Act]:
    return [Act("run", form.format(a=approved.text, b=other.text)) for form in table("spellings")["joins"]]


def _rewritten(act: Act, row: Mapping[str, Any]) -> Iterator[Act]:
    if act.kind not in row.get("of", ["run"]):
        return
    needs = row.get("needs")
    if (needs == "program" and not act.is_one_program) or (needs == "subshell" and not act.fits_a_subshell):
        return
    text, count = re.subn(
        row.get("find", "^(.*)$"), row.get("put", r"\1"), act.text, count=1, flags=re.DOTALL
    )
    if count:
        yield Act(row.get("to", act.kind), text, row["name"])
