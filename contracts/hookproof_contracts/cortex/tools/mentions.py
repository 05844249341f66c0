"""The tools and arguments that a text names and that do not exist. It knows no host, and starts no server."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

from hookproof.common.words import closest
from hookproof_contracts.cortex.tools import wording
from hookproof_contracts.cortex.tools.catalogue import (
    EVERY_TOOL,
    GOVERNANCE,
    PROFILES,
    SERVER,
    schemas,
    tools_of,
)
from hookproof_contracts.cortex.tools.passages import Block, blocks

__all__ = ["Unknown", "tools_of", "unknown_in"]

_NEAR = 5  # sentences
_SETTING = "(agent|dev|minimal|server|local|hybrid)"
# Most of these are everyday words too, so one counts only where it is marked or placed as a name.
_NAMES_A_SETTING = re.compile(
    rf"[`*|(=\"]\s*{_SETTING}\s*[`*|)\",]|={_SETTING}\b|\b{_SETTING}[ -](?:only|mode|tools)\b"
    rf"|\b(?:in|under|and|or)\s+{_SETTING}(?=\s*[,:.)]|\s+(?:and|or|only)\b)|^\W*{_SETTING}\s*(?:[:(]|$)",
    re.IGNORECASE,
)
_IF_PRESENT = re.compile(
    r"\b(?:if|when|where)\b[^.,;]{0,60}"
    r"\b(?:available|present|offered|listed|enabled|exists?|ha(?:s|ve) (?:it|them))\b",
    re.IGNORECASE,
)
_EXCLUDES = re.compile(
    r"\b(?:not (?:\w+ )?in|except|unless|lacks?|absent|unavailable|missing)\b", re.IGNORECASE
)


@dataclass(frozen=True)
class Unknown:
    tool: str  # with no host's prefix
    argument: str | None  # None where the tool itself is missing
    line: int
    fault: str  # completes "The text ..."
    fix: str


def unknown_in(text: str, profile: str, mode: str) -> list[Unknown]:
    """Each once, in order. A tool is excused if the text says anywhere which profile or mode it needs."""
    parts, offered = blocks(text), tools_of(profile, mode)
    lines: dict[tuple[str, str | None], int] = {}
    excused = set(offered)
    children = defaultdict(list)
    for block in parts:
        children[id(block.parent)].append(block)
    for block in parts:
        for index, (start, sentence) in enumerate(block.sentences):
            named = {tool: offset for tool, offset, _ in reversed([*wording.tools_in(sentence)])}
            for tool in sorted(named, key=named.__getitem__):
                lines.setdefault((tool, None), block.line_of(start + named[tool]))
                if tool in EVERY_TOOL - excused and _is_qualified(tool, block, index):
                    excused.add(tool)
        for tools, argument, line in _arguments(block, children[id(block)]):
            if set(tools) <= EVERY_TOOL and not any(argument in _accepted(tool) for tool in tools):
                lines.setdefault((tools[-1], argument), line)
    return [
        _bad_argument(tool, argument, line) if argument else _missing_tool(tool, line, profile, mode)
        for (tool, argument), line in sorted(lines.items(), key=lambda item: item[1])
        if argument or tool not in excused
    ]


def _missing_tool(tool: str, line: int, profile: str, mode: str) -> Unknown:
    if tool not in EVERY_TOOL:
        near = closest(tool, EVERY_TOOL)
        fix = f"write `{near}`, or leave it out" if near else "leave it out"
        return Unknown(tool, None, line, f"names `{tool}`, which is in no profile or mode", fix)
    lacking = f"{mode} mode" if tool in GOVERNANCE else f"the `{profile}` profile"
    having = " or ".join(f"`{name}`" for name, tools in PROFILES.items() if tool in tools) or "server mode"
    fix = f"name it only in {having}, or say that it needs that"
    return Unknown(tool, None, line, f"names `{tool}`, which {lacking} lacks", fix)


def _bad_argument(tool: str, argument: str, line: int) -> Unknown:
    takes = ", ".join(f"`{name}`" for name in schemas(SERVER)[tool]["properties"])
    fault = f"gives `{tool}` the argument `{argument}`, which it does not take"
    return Unknown(tool, argument, line, fault, f"use one of {takes}" if takes else "give it no argument")


def _is_qualified(tool: str, block: Block, index: int) -> bool:
    """By its own sentence; else by the nearest that names a setting, in its block or over it."""
    if _IF_PRESENT.search(block.sentences[index][1]):
        return True
    before, after = block.sentences[max(0, index - _NEAR) : index + 1], block.sentences[index + 1 :][:_NEAR]
    # A text's title says what the text is for, and not what a tool needs.
    above = [each.text for each in block.ancestors() if (each.kind, each.depth) != ("heading", 1)]
    scopes = [*(sentence for _, sentence in [*reversed(before), *after]), *above]
    having = {name for name, tools in PROFILES.items() if tool in tools} or {SERVER}
    of_its_kind = {SERVER, "local", "hybrid"} if tool in GOVERNANCE else set(PROFILES)
    for scope in scopes:
        if named := _settings_in(scope) & of_its_kind:
            return bool(named & having or _EXCLUDES.search(scope))
    return any(_IF_PRESENT.search(scope) for scope in above)


def _settings_in(text: str) -> set[str]:
    found = ["".join(groups) for groups in _NAMES_A_SETTING.findall(text)]
    if re.search(r"\bprofiles?\b", text, re.IGNORECASE):
        found += re.findall(rf"\b{_SETTING}\b", text, re.IGNORECASE)
    return {name.lower() for name in found}


def _arguments(block: Block, children: list[Block]) -> Iterator[tuple[list[str], str, int]]:
    """Each argument that a block names, the tools that it may be meant for, and its line."""
    tools: list[str] = []
    for start, sentence in block.sentences:
        named, prose = list(wording.tools_in(sentence)), sentence
        for tool, offset, end in named:
            called, length = wording.call_after(sentence[end:], _every_argument())
            prose = prose[:end] + " " * length + prose[end + length :]
            yield from (
                ([tool], name, block.line_of(start + offset)) for name in called if not _is_value(name)
            )
        goes_on = re.match(r"(?:It|Its|Give it|Pass|Set its|Arguments|Parameters)\b", sentence)
        tools = [tool for tool, _, _ in named] or (tools if goes_on else [])
        for name in (
            [*wording.passed_in(prose, _every_argument()), *wording.in_column(block)] if tools else ()
        ):
            if not _is_value(name):
                yield tools, name, block.line_of(start + max(sentence.find(name), 0))
    if len(tools) == 1 and tools[0] in EVERY_TOOL:
        items = [child for child in children if child.kind == "item"]
        for name, item in wording.listed_under(block, items, _accepted(tools[0])):
            if not _is_value(name):
                yield tools, name, item.line


def _parts(schema: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    for name, part in schema.get("properties", {}).items():
        yield name, part
        yield from _parts(part)


@cache
def _accepted(tool: str) -> frozenset[str]:
    """In either mode: a text for both may name both forms of a reference."""
    return frozenset(name for mode in ("local", SERVER) for name, _ in _parts(schemas(mode).get(tool, {})))


@cache
def _every_argument() -> frozenset[str]:
    return frozenset().union(*map(_accepted, EVERY_TOOL))


@cache
def _values() -> frozenset[str]:
    choices = (part.get("enum", ()) for schema in schemas(SERVER).values() for _, part in _parts(schema))
    return (
        frozenset({"true", "false", "null", "observation_ref", *PROFILES}.union(*choices)) - _every_argument()
    )


def _is_value(word: str) -> bool:
    return word in _values() or "cortex_" in word
