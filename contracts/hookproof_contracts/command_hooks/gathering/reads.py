"""The event fields that each run looked up, in jq, Python, Node or with grep."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import Place, place_of_frames, place_of_pattern
from hookproof.hosts.command_hooks.supplied import lookup
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import NotedCall
from hookproof.source import jq
from hookproof.source.copies import names_in_copies
from hookproof.source.jq import KeyPath
from hookproof.source.scraping import scraped_keys
from hookproof.source.syntax import Script
from hookproof_contracts.command_hooks.gathering.field_suggestions import likely_meant

_PARSES_STDIN = re.compile(r"json\.loads?\(\s*sys\.stdin|JSON\.parse\(.*(readFileSync\(0|stdin)")


@dataclass(frozen=True)
class FieldRead:
    run: HookRun
    path: KeyPath
    place: Place
    probe: bool = False  # it only asked whether the field is there
    alternatives: frozenset[KeyPath] = frozenset()  # known for jq; for other code the syntax tree tells
    computed_default: bool = False
    any_depth: bool = False  # found by a text search, which ignores nesting


class Reads:
    def __init__(self, host: HookHost) -> None:
        self._host = host
        self._places: dict[object, Place] = {}
        self._in_code: dict[Script, tuple[list[tuple[str, int]], list[tuple[str, int, bool]]]] = {}

    def of(self, run: HookRun) -> Iterator[FieldRead]:
        for read in run.notes.reads:
            # What a hook stores in the event itself, and reads back, says nothing about the host.
            if read.found and not lookup(run.payload, read.path)[0]:
                continue
            # Copying or printing the event touches every field, and means nothing by it.
            if read.found and not any(
                read.path[-1] in script.code for script in self._host.scripts[run.handler]
            ):
                continue
            key = (run.handler, read.path, tuple(line for _, line in read.frames))
            if key not in self._places:
                self._places[key] = place_of_frames(self._host, run, read.frames, read.path[-1])
            yield FieldRead(run, read.path, self._places[key], read.probe)
        for call in run.notes.calls:
            if call.argv[0] == "jq":
                yield from self._of_jq(run, call)
        for script in self._host.scripts[run.handler] if run.completed.read_stdin else ():
            if script not in self._in_code:
                self._in_code[script] = (
                    list(scraped_keys(script)),
                    list(names_in_copies(script, _PARSES_STDIN)),
                )
            scraped, copied = self._in_code[script]
            yield from (
                FieldRead(run, (name,), (script.file, line), any_depth=True) for name, line in scraped
            )
            for name, line, is_sure in copied:
                if is_sure or name in run.payload or _resembles_a_field(run, name):
                    yield FieldRead(run, (name,), (script.file, line))

    def _of_jq(self, run: HookRun, spawn: NotedCall) -> Iterator[FieldRead]:
        call = jq.parse_call(spawn.argv[1:])
        scripts = self._host.scripts[run.handler]
        source = next(
            (s.text for s in scripts if (call.filter_file or "").endswith(f"/{s.file}")), call.filter
        )
        variables: dict[str, jq.Value] = dict(call.strings)
        for name, document in call.documents.items():
            if (part := _part_of(run.payload, document)) is not None:
                variables[name] = part
        dot = _part_of(run.payload, spawn.stdin) if call.reads_documents else None
        for read in jq.paths_read(source, dot, variables):
            if (key := (run.handler, source, read.path)) not in self._places:
                self._places[key] = place_of_pattern(
                    self._host, run.handler, *_spellings(source, read.path[-1])
                )
            alternatives = frozenset(read.alternatives)
            yield FieldRead(
                run, read.path, self._places[key], read.probe, alternatives, read.computed_default
            )


def _resembles_a_field(run: HookRun, name: str) -> bool:
    """Only names of several words: a class may well have a `message` or a `path` of its own."""
    top_level = [(field,) for field in run.handler.facts.fields]
    return bool(re.search(r"_|[a-z][A-Z]", name) and likely_meant((name,), top_level))


def _part_of(payload: Mapping[str, Any], document: str | None) -> KeyPath | None:
    """Where in the event a JSON text comes from, if it does."""
    with suppress(ValueError, RecursionError):
        value = json.loads(document or "")
        if value == payload:
            return ()
        return next(
            ((key,) for key, part in payload.items() if isinstance(part, dict) and part == value != {}), None
        )
    return None


def _spellings(source: str, key: str) -> Iterator[str]:
    """Patterns for the code that reads `key`, from the most exact."""
    name = re.escape(key)
    line = next((line.strip() for line in source.splitlines() if re.search(rf"\b{name}\b", line)), "")
    if line:
        yield rf"{re.escape(line)}(?![\w.])"
    yield from (rf"\.{name}\b", rf"""["']{name}["']""", rf"\b{name}\b")
