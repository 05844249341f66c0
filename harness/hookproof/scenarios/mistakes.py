"""The mistakes in a scenario that a schema cannot see."""

import re
from collections.abc import Iterator
from itertools import chain

from hookproof.common.documents import Pointer
from hookproof.fakes.http import REFUSE
from hookproof.scenarios.named_services import programs_in
from hookproof.scenarios.player import Player, act_in
from hookproof.scenarios.routes import Aim
from hookproof.scenarios.service_mistakes import service_mistakes
from hookproof.scenarios.shorthand import expected_request, expected_spawn
from hookproof.scenarios.stored import expected_record, texts_in
from hookproof.scenarios.texts import rules_of
from hookproof.scenarios.validation import hint, outcomes
from hookproof.scenarios.world_files import file_mistakes
from hookproof.scenarios.written import DECISIONS, WrittenScenario, listed

_EVERY_WORLD = ("files", "routes", "cassette", "service", "binaries")
_OF_ONE_STEP = ("outcome", "input", "result", "json", "exit", "output")
_STREAMS = ("stdout", "stderr")
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", "QUERY")
_EITHER = {"files": ("text", "from"), "routes": ("text", "json")}


def refuse_mistakes(script: WrittenScenario, player: Player) -> None:
    for step in script.steps:
        if step.kind not in player.kinds:
            kinds = ", ".join(player.kinds)
            raise script.refusal(
                (*step.at, step.kind), f"{player.host} has no `{step.kind}` step; it has {kinds}"
            )
        if isinstance(step.fields.get("expect"), dict) or step.fields.get("expect") in outcomes():
            raise script.refusal(
                (*step.at, "with", "expect"), "`expect` is indented under `with`; move it out"
            )
    for at, expect in script.expectations if "run" not in player.kinds else ():
        for key in sorted(expect.keys() & {*_STREAMS, "exit", "output"}):
            raise script.refusal((*at, key), f"`{key}` is for hooks and scripts, which {player.host} lacks")
    for key in script.world.keys() - {*_EVERY_WORLD, *player.world_keys}:
        raise script.refusal(script.in_world(key), f"{player.host} has no `{key}` in its world")
    if script.server and "server" not in player.world_keys:
        raise script.refusal((*script.at, "server"), "`server` goes with `call` steps to an MCP server")
    found = (
        service_mistakes(script),
        _in_world(script),
        file_mistakes(script),
        _in_expectations(script),
    )
    for at, message in chain.from_iterable(found):
        raise script.refusal(at, message)
    player.refuse_mistakes(script)
    for at, message in _in_variants(script, player):
        raise script.refusal(at, message)


def _in_variants(script: WrittenScenario, player: Player) -> Iterator[tuple[Pointer, str]]:
    for step in (step for step in script.steps if step.spec.get("variants")):
        if not act_in(step, player):
            yield (*step.at, "variants"), "`variants` needs a shell command or a file's path under `with`"
        elif step.expect.get("outcome") not in (*DECISIONS, "allowed"):
            yield (*step.at, "variants"), "`variants` needs the outcome denied, asks, approved or allowed"
    if script.variants and not any(script.varies(step) and act_in(step, player) for step in script.steps):
        advice = (
            "needs a `tool` step with a shell command or a file's path that expects denied, asks or approved"
        )
        yield (*script.at, "variants"), f"`variants` {advice}"


def _in_world(script: WrittenScenario) -> Iterator[tuple[Pointer, str]]:
    world = script.world
    for key, (one, other) in _EITHER.items():
        for name, specs in world.get(key, {}).items():
            if any(isinstance(spec, dict) and one in spec and other in spec for spec in listed(specs)):
                yield script.in_world(key, name), f"`{name}` may have `{one}` or `{other}`, not both"
    for route in world.get("routes", ()):
        yield from _in_aim(script.in_world("routes", route), route)
    for name, spec in world.get("files", {}).items():
        yield from _in_path(script.in_world("files", name), name)
        if isinstance(spec, dict) and "link" in spec:
            yield from _in_path(script.in_world("files", name, "link"), spec["link"])
    for key in ("env", "binaries"):
        if "\\x00" in repr(world.get(key)).replace("\\\\", ""):
            yield script.in_world(key), f"`{key}` holds a NUL, which no program can be given"
    if "PATH" in world.get("env", ()):
        yield script.in_world("env", "PATH"), "PATH leads to the fakes; add programs under `binaries`"
    if world.get("project") == "no-git":
        yield from (
            (script.in_world(k), f"`{k}` needs a git project") for k in ("branch", "origin") if k in world
        )


def _in_expectations(script: WrittenScenario) -> Iterator[tuple[Pointer, str]]:
    for key in (key for key in _OF_ONE_STEP if key in script.expect):
        yield (*script.at, "expect", key), f"`{key}` belongs to the `expect` of a step"
    is_down = script.world.get("service") == REFUSE and not script.world.keys() & {"routes", "cassette"}
    for at, expect in script.expectations:
        texts = [((*at, key), expect[key]) for key in ("model", "user", "result", *_STREAMS) if key in expect]
        if is_down and "requests" in expect:
            yield (*at, "requests"), "a service that refuses gets no requests; use `service: 503`"
        if expect.get("spawns") == [] and not programs_in(script.world):
            yield (
                (*at, "spawns"),
                "`[]` means no call of a fake program, and there is none; use `{program: NAME, times: 0}`",
            )
        if "mcp_calls" in expect and not script.world.get("mcp"):
            yield (
                (*at, "mcp_calls"),
                "only a fake server sees the calls of `mcp_tool` hooks; add one under `mcp`",
            )
        for name, wish in expect.get("files", {}).items():
            yield from _in_path((*at, "files", name), name)
            texts.append(((*at, "files", name), wish))
        for index, wish in enumerate(map(expected_request, expect.get("requests", ()))):
            yield from _in_aim(place := (*at, "requests", index), wish.get("to", "/"))
            texts += ((place, text) for text in (wish.get("body", True), *wish.get("headers", {}).values()))
        for index, spec in enumerate(expect.get("spawns", ())):
            try:
                texts.append(((*at, "spawns", index), expected_spawn(spec).get("stdin", True)))
            except ValueError as error:
                yield (*at, "spawns", index), f"`{spec}` is no command: {str(error).lower()}"
        for kind, specs in expect.get("stored", {}).items():
            for index, wish in enumerate(map(expected_record, specs)):
                texts += (((*at, "stored", kind, index, key), t) for key, t in texts_in(wish).items())
        for place, text in texts:
            try:
                re.compile(rules_of(text).get("matches", ""))
            except (re.error, OverflowError, RecursionError) as error:
                yield (*place, "matches"), f"`matches` is no regular expression: {error}"


def _in_aim(at: Pointer, text: str) -> Iterator[tuple[Pointer, str]]:
    try:
        if (method := Aim.parse(text).method) and method not in _METHODS:
            yield at, f"`{method}` is no HTTP method ({hint(method, _METHODS)})"
    except ValueError as error:
        yield at, f"`{text}` has no valid URL: {error}"


def _in_path(at: Pointer, name: str) -> Iterator[tuple[Pointer, str]]:
    """A misspelled folder would make `false` hold for ever."""
    if re.match(r"[<$]", name) and not re.match(r"<(project|plugin|data|tmp)>/", name):
        yield at, f"`{name}` must start with ~/, <data>/, <plugin>/ or <tmp>/, or lie in the project"
    elif {".git", "node_modules", "__pycache__"} & {*name.split("/")} and "expect" in at:
        yield at, f"`{name}` is in a folder that is not looked into"
