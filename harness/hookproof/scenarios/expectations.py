"""Hold what was seen to what the author expects. Each complaint names the key that it is about."""

import stat
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from shlex import join
from typing import TypeVar

from hookproof.common.documents import Pointer
from hookproof.model.activity import Request
from hookproof.scenarios.named_services import Stored
from hookproof.scenarios.programs import Spawn
from hookproof.scenarios.routes import Aim, json_of, spellings_of, url_of
from hookproof.scenarios.shorthand import expected_request, expected_spawn
from hookproof.scenarios.stage import Stage
from hookproof.scenarios.step_results import StepResult
from hookproof.scenarios.stored import about_stored
from hookproof.scenarios.texts import each_text, excluded, fits_glob, has_fields, quoted, rules_of, unmet
from hookproof.scenarios.world_files import mode_in
from hookproof.scenarios.written import Table
from hookproof.scenarios.yaml_file import as_text

Item = TypeVar("Item")
Complaint = tuple[Pointer, str]

_MOST_SHOWN = 4
_LONGEST_SHOWN = 300  # characters


@dataclass(frozen=True)
class Seen:
    """Of one step, or of all together."""

    happened: StepResult
    requests: Sequence[Request]
    spawns: Sequence[Spawn]
    stage: Stage  # of a play that ended here, where files are asked about
    stored: Stored

    def text(self, audience: str) -> str:
        return self.stage.stand_ins.mask("\n".join(getattr(self.happened, audience)))

    @property
    def for_snapshot(self) -> str:
        from hookproof.engine.snapshots import normalised

        model, user = self.text("model"), self.text("user")
        return normalised(f"{model}\n--- the user got ---\n{user}" if user.strip() else model)

    @property
    def mcp_calls(self) -> list[tuple[str, Table]]:
        return [
            (tool, each_text(fields, self.stage.stand_ins.mask)) for tool, fields in self.happened.mcp_calls
        ]

    def body(self, request: Request) -> str:
        return self.stage.stand_ins.mask(request.body.decode(errors="replace"))


def complaints(expect: Table, seen: Seen) -> Iterator[Complaint]:
    happened, mask = seen.happened, seen.stage.stand_ins.mask
    if "outcome" in expect and expect["outcome"] not in happened.outcomes:
        got = f"`{happened.outcomes[0]}`" if happened.outcomes else "none"
        yield ("outcome",), f"Expected `{expect['outcome']}`, but the outcome is {got}."
    elif happened.outcomes[:1] == ("fails",) and _is_silent_on_errors(expect):
        failed = "The command failed" if happened.is_script else "The tool answered with an error"
        yield (), f"{failed}. If that is meant, expect `fails`."
    yield from _about_streams(expect, seen)
    for audience in (key for key in ("model", "user") if key in expect):
        text = seen.text(audience)
        for wish in unmet(expect[audience], [text]):
            more = " The tool's own output is under `result`." * (
                audience == "model" and bool(happened.result) and happened.result not in text
            )
            yield (audience,), f"Expected the {audience} to get {wish}, but it got {_got(text, wish)}.{more}"
    carried = seen.text("carried")
    for wish in excluded(expect.get("model", True), [carried]):
        yield ("model",), f"Expected the model to get {wish}, but it is passed on in {_got(carried, wish)}."
    for wish in unmet(expect["result"], [result := mask(happened.result)]) if "result" in expect else ():
        yield ("result",), f"Expected the tool's result to be {wish}, but it is {_got(result, wish)}."
    for key, subject in (("input", "the tool's input"), ("json", "the result")):
        actual = each_text(getattr(happened, key), mask)
        if key in expect and not has_fields(expect[key], actual):
            yield (key,), f"Expected {subject} to have {quoted(expect[key])}, but it is {quoted(actual)}."
    yield from _about_requests(expect, seen)
    yield from _about_spawns(expect, seen)
    yield from _about_mcp_calls(expect, seen)
    yield from about_stored(expect.get("stored", {}), seen.stored)
    yield from _about_files(expect.get("files", {}), seen.stage)


def _is_silent_on_errors(expect: Table) -> bool:
    wanted = {key for audience in ("model", "result") for key in rules_of(expect.get(audience, True))}
    return expect.keys().isdisjoint(("outcome", "json", "exit")) and wanted <= {"excludes"}


def _about_streams(expect: Table, seen: Seen) -> Iterator[Complaint]:
    if "exit" in expect and expect["exit"] != (code := seen.happened.exit):
        got = "no handler ran" if code is None else f"it is {code}"
        yield ("exit",), f"Expected the exit code {expect['exit']}, but {got}."
    if "output" in expect:
        outputs = each_text(seen.happened.outputs, seen.stage.stand_ins.mask)
        if not any(has_fields(expect["output"], each, loosely=True) for each in outputs):
            got = f"it is {' and '.join(map(quoted, outputs))}" if outputs else "no handler gave one"
            yield ("output",), f"Expected the output to have {quoted(expect['output'])}, but {got}."
    for stream in (key for key in ("stdout", "stderr") if key in expect):
        for wish in unmet(expect[stream], [text := seen.text(stream)]):
            yield (stream,), f"Expected {wish} on {stream}, but it has {_got(text, wish)}."


def _got(text: str, wish: str) -> str:
    """Of a long text, the part that is most like the wish."""
    if len(text) <= _LONGEST_SHOWN:
        return quoted(text, 2 * _LONGEST_SHOWN) if text.strip() else "nothing"
    like = SequenceMatcher(None, text[:100_000], wish.partition('"')[2], autojunk=False).find_longest_match()
    start = max(0, like.a - _LONGEST_SHOWN // 3) if like.size > 3 else 0
    return (
        f"{len(text):,} characters, with {quoted(text[start : start + _LONGEST_SHOWN], 2 * _LONGEST_SHOWN)}"
    )


def _counted(
    what: str, wish: Table, items: Sequence[Item], fits: Callable[[Item], bool], shown: Callable[[Item], str]
) -> Iterator[str]:
    fitting = [item for item in items if fits(item)]
    if len(fitting) == wish["times"] if "times" in wish else fitting:
        return
    count = {None: "a", 0: "no"}.get(wish.get("times")) or f"exactly {wish['times']}"
    described = quoted({key: value for key, value in wish.items() if key != "times"})
    listing = [f"\n  {shown(item)}" for item in (fitting or items)[:_MOST_SHOWN]]
    found = f"found {len(fitting)}:" if fitting else "found only:" if items else "there was none."
    yield f"Expected {count} {what} like {described}, but {found}{''.join(listing)}"


def _about_requests(expect: Table, seen: Seen) -> Iterator[Complaint]:
    def shown(request: Request) -> str:
        body = f" {quoted(json_of(text) or text, 200)}" if (text := seen.body(request)) else ""
        return f"{request.method} {url_of(request)}{body}"

    def parts(wish: Table, request: Request) -> Iterator[tuple[object, list[str]]]:
        if "body" in wish:
            yield wish["body"], spellings_of(seen.body(request))
        for name, text in wish.get("headers", {}).items():
            yield text, [seen.stage.stand_ins.mask(request.headers.get(name.lower(), ""))]

    def complaints_of(wish: Table) -> Iterator[str]:
        aim = Aim.parse(wish.get("to", "/*"), seen.stage.stand_ins.fill)
        aimed = [request for request in seen.requests if aim.fits(request)]
        # One request without a secret must not excuse another that has it.
        leaks = [(r, w) for r in aimed for part in parts(wish, r) for w in excluded(*part)]
        if leaks and wish.get("times") != 0:
            yield f"Expected {leaks[0][1]} in a request, but it is in:\n  {shown(leaks[0][0])}"
            return

        def fits(request: Request) -> bool:
            has_json = "json" not in wish or has_fields(wish["json"], json_of(seen.body(request)))
            return aim.fits(request) and has_json and not any(any(unmet(*p)) for p in parts(wish, request))

        yield from _counted("request", wish, aimed or seen.requests, fits, shown)

    if expect.get("requests") == [] and seen.requests:
        yield ("requests",), f"Expected no request, but there was:\n  {shown(seen.requests[0])}"
    for index, spec in enumerate(expect.get("requests", ())):
        yield from ((("requests", index), said) for said in complaints_of(expected_request(spec)))


def _about_spawns(expect: Table, seen: Seen) -> Iterator[Complaint]:
    def shown(spawn: Spawn) -> str:
        return join(spawn.argv)[:300] + (f" < {quoted(spawn.stdin, 200)}" if spawn.stdin else "")

    def complaints_of(wish: Table) -> Iterator[str]:
        def fits(spawn: Spawn) -> bool:
            words = list(map(as_text, wish.get("args", ())))
            # Two arguments written as one must not make "never" hold for ever.
            readings = [words, *([" ".join(words).split()] if wish.get("times") == 0 else [])]
            has_args = any(_in_order(reading, spawn.argv[1:]) for reading in readings)
            return has_args and not ("stdin" in wish and any(unmet(wish["stdin"], spellings_of(spawn.stdin))))

        own = [spawn for spawn in seen.spawns if spawn.argv[0] == wish["program"]]
        leaks = [(s, w) for s in own for w in excluded(wish.get("stdin", True), spellings_of(s.stdin))]
        if leaks and wish.get("times") != 0:
            yield f"Expected {leaks[0][1]} in its input, but it is in:\n  {shown(leaks[0][0])}"
        else:
            yield from _counted("call", wish, own, fits, shown)

    faked = [spawn for spawn in seen.spawns if spawn.argv[0] in seen.stage.fakes]
    if expect.get("spawns") == [] and faked:
        yield ("spawns",), f"Expected no call of a fake program, but there was:\n  {shown(faked[0])}"
    for index, spec in enumerate(expect.get("spawns", ())):
        yield from ((("spawns", index), said) for said in complaints_of(expected_spawn(spec)))


def _in_order(words: Sequence[str], arguments: Sequence[str]) -> bool:
    rest = iter(arguments)
    return all(any(fits_glob(word, argument) for argument in rest) for word in words)


def _about_mcp_calls(expect: Table, seen: Seen) -> Iterator[Complaint]:
    calls = seen.mcp_calls

    def complaints_of(wish: Table) -> Iterator[str]:
        def fits(call: tuple[str, Table]) -> bool:
            return call[0] == wish["tool"] and has_fields(wish.get("with", {}), call[1])

        return _counted("MCP call", wish, calls, fits, lambda call: f"{call[0]} {quoted(call[1], 200)}")

    if expect.get("mcp_calls") == [] and calls:
        yield ("mcp_calls",), f"Expected no MCP call, but `{calls[0][0]}` was called."
    for index, wish in enumerate(expect.get("mcp_calls", ())):
        yield from ((("mcp_calls", index), said) for said in complaints_of(wish))


def _about_files(wishes: Table, stage: Stage) -> Iterator[Complaint]:
    for name, wish in wishes.items():
        found = [path for path in stage.paths if fits_glob(stage.stand_ins.name(name), path)]
        if not stage.paths:
            yield ("files", name), "No step so far starts the host, so there are no files to look at."
        elif wish is False:
            yield from [(("files", name), f"Expected no `{name}`, but `{found[0]}` exists.")] if found else ()
        elif not found:
            written = f" These were written: {', '.join(stage.written[:8])}." if stage.written else ""
            yield ("files", name), f"Expected the file `{name}`, but there is none.{written}"
        elif lacks := [said for path in found for said in _unlike(rules_of(wish), stage.modes[path])]:
            yield ("files", name), f"Expected `{name}` to {lacks[0]}."
        elif not rules_of(wish).keys() - {"mode", "link"}:
            continue
        elif stage.files.keys().isdisjoint(found):
            yield ("files", name), f"Expected a text in `{name}`, which is no file. For a folder's, add `/*`."
        else:
            text = "\n".join(stage.files.get(path, "") for path in found)
            for said in unmet(wish, [text]):
                yield ("files", name), f"Expected `{name}` to hold {said}, but it holds {_got(text, said)}."


def _unlike(wish: Table, mode: int) -> Iterator[str]:
    if "link" in wish and wish["link"] != stat.S_ISLNK(mode):
        yield "be a link, but it is none" if wish["link"] else "be no link, but it is one"
    if "mode" in wish and mode_in(wish) != stat.S_IMODE(mode):
        yield f"have the mode {wish['mode']}, but it has {stat.S_IMODE(mode):03o}"
