"""What went wrong in a made-up world, and is not the world's doing."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from hookproof.diagnosis import patterns
from hookproof.exploration import faults
from hookproof.exploration.made_up import MadeUpWorld
from hookproof.hosts.command_hooks.host import HookHost
from hookproof.hosts.command_hooks.locations import (
    Place,
    find_text,
    place_of_error,
    place_of_frames,
    place_of_text,
    place_of_wording,
)
from hookproof.hosts.command_hooks.needs import unmet_needs
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.source.programs import catches_everything
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in
from hookproof_contracts.command_hooks.gathering.causes import place_of_exit
from hookproof_contracts.command_hooks.gathering.symptoms import (
    Symptom,
    outside_hosts,
    sounds_like_a_block,
    symptom_of,
)

_BROKEN_PIPE = 141
_ANSWERS = ("additionalContext", "permissionDecision", "decision", "systemMessage", "updatedInput")
_SLIPS = ("NameError", "AttributeError", "ReferenceError")
_LOCATION = re.compile(r"^[^:]+: (line )?\d+: ")
_MISUSED_SHELL = re.compile(r"can only be used in a function|can only `return'|: bad substitution")
_TWO_COUNTS = re.compile(r": line \d+: (\S+: )?0\n0: (syntax error|integer expression)")


class Harm(Enum):
    UNDEFINED = auto()
    UNSET = auto()
    REJECTED = auto()
    IGNORED = auto()
    CRASH = auto()
    BLOCKS = auto()


@dataclass(frozen=True)
class Fault:
    """Equal ones have one cause."""

    harm: Harm
    file: str
    what: str
    line: int = field(compare=False)
    fix: str = field(compare=False)


def fault_in(host: HookHost, run: HookRun, world: MadeUpWorld) -> Fault | None:
    for find in (_undefined, _blocks_on_error) if world.get("truncated") else (_undefined, _lost, _crash):
        if found := find(host, run, world):
            harm, (file, line), what, fix = found
            return Fault(harm, file, run.places.masked(what), line, fix)
    return None


_Found = tuple[Harm, Place, str, str] | None


def _undefined(host: HookHost, run: HookRun, world: MadeUpWorld) -> _Found:
    scripts = host.scripts[run.handler]
    absent = {module.name for module in run.notes.missing_modules}  # an import that this machine fails
    for error in (error for error in (*run.notes.uncaught, *run.notes.raised) if error.name in _SLIPS):
        if (name := faults.undefined_name(error.message, world, scripts)) and name not in absent:
            place = place_of_frames(host, run, error.frames[:1], name)
            place = place if error.frames else place_of_error(host, run)
            is_expected = not all(catches_everything(s, place[1]) for s in scripts if s.file == place[0])
            if error in run.notes.uncaught or not is_expected:
                return Harm.UNDEFINED, place, f"`{name}` is not defined", faults.HOW_TO_DEFINE
    name = faults.unset_variable(run.completed.stderr[-20_000:], world, scripts)
    if name and not (world.named("variable") and name.startswith(host.facts.variables.prefix)):
        what = f"`${name}` is not set, which is an error under `set -u`"
        return Harm.UNSET, place_of_error(host, run), what, f"give it a default: `${{{name}:-}}`"
    return None


def _lost(host: HookHost, run: HookRun, world: MadeUpWorld) -> _Found:
    for dropped in run.answer.dropped:
        keys = [key.rpartition(".")[2] for key in re.findall(r"`([\w.]+)`", dropped.why)]
        wrong = (rf"\b{key}\W+{value}\b" for key in keys for value in re.findall(r'not "(\w+)"', dropped.why))
        place = find_text(host, run.handler, *wrong)
        place = place or place_of_text(host, run.handler, *keys, "hookSpecificOutput", "decision")
        is_about_a_key = any(key in script.code for key in keys for script in host.scripts[run.handler])
        if dropped.kind == "rejected":
            is_fixed_text = "hookEventName" in keys or "left out" in dropped.why
            is_ours = faults.is_our_value(dropped.text, world, keys) or (
                world.is_guessed and not is_about_a_key
            )
            if is_fixed_text or not is_ours:
                return Harm.REJECTED, place, f"the host drops the whole answer: {dropped.why}", "correct that"
        elif dropped.kind in ("key", "verdict") and dropped.key in _ANSWERS and is_about_a_key:
            if dropped.text not in ("allow", *(said.text for said in run.answer.deliveries)):
                return Harm.IGNORED, place, dropped.why, "use the keys that the host takes on this event"
        elif dropped.kind == "plain" and _is_meant_as_context(run, dropped.text):
            place = place_of_wording(host, run.handler, dropped.text)
            return (
                Harm.IGNORED,
                place,
                dropped.why,
                host.facts.advice.context.replace("<event>", run.handler.event),
            )
    done = run.completed
    is_a_refusal = done.exit == 1 and not breakage_in(run) and sounds_like_a_block(done.stderr + done.stdout)
    if (
        is_a_refusal
        and run.handler.facts.guards
        and not run.answer.decision
        and (at := place_of_exit(host, run))
    ):
        return Harm.IGNORED, at, "the hook refuses with exit 1, which blocks nothing", host.facts.advice.block
    return None


def _is_meant_as_context(run: HookRun, text: str) -> bool:
    """Several lines, where other hosts would give them to the model."""
    is_heard = run.completed.exit == 0 and not run.answer.is_async
    return is_heard and run.handler.role in ("SessionStart", "UserPromptSubmit") and text.count("\n") >= 2


def _crash(host: HookHost, run: HookRun, world: MadeUpWorld) -> _Found:
    symptom, broke, done = symptom_of(run), breakage_in(run), run.completed
    if done.exit == _BROKEN_PIPE:
        what = "the hook ends with exit 141, since a program closed a pipe early under `pipefail`"
        return (
            Harm.CRASH,
            place_of_text(host, run.handler, "head", "pipefail"),
            what,
            "add `|| true` to that pipeline",
        )
    if _TWO_COUNTS.search(done.stderr) and broke:
        what = "a count has two lines, so the test of it fails with an error"
        return Harm.CRASH, place_of_error(host, run), what, "use `|| true`: `grep -c` prints 0 by itself"
    is_misuse = bool(broke and _MISUSED_SHELL.search(broke.text))
    if not symptom or (world.is_guessed and not is_misuse) or outside_hosts(run) or unmet_needs(host, run):
        return None
    if symptom == Symptom.HANG:
        return (
            Harm.CRASH,
            place_of_error(host, run),
            "the hook does not end in time",
            "bound the work that it does",
        )
    if (
        broke
        and broke.is_sure
        and not patterns.NO_SUCH_FILE.search(broke.text)
        and "environ" not in done.stderr
    ):
        return (
            Harm.CRASH,
            place_of_error(host, run),
            f"the hook fails: {_LOCATION.sub('', broke.text)}",
            "correct the error",
        )
    if symptom == Symptom.CRASH and not (done.stderr + done.stdout).strip() and not _ran_an_exit(host, run):
        fix = "under `set -e`, add `|| true` where a command may fail"
        return (
            Harm.CRASH,
            _last_line(host, run),
            f"the hook ends with exit {done.exit}, and says nothing",
            fix,
        )
    return None


def _ran_an_exit(host: HookHost, run: HookRun) -> bool:
    lines = (
        s.lines[n - 1] for s in host.scripts[run.handler] if not s.inline for n in run.covered.get(s.file, ())
    )
    return any(re.match(rf"\s*(\w+\.)?exit\W{{1,2}}{run.completed.exit}\b", line) for line in lines)


def _last_line(host: HookHost, run: HookRun) -> Place:
    file, line = place_of_error(host, run)
    return file, max(run.covered.get(file, ()), default=line)


def _blocks_on_error(host: HookHost, run: HookRun, _: MadeUpWorld) -> _Found:
    if run.answer.decision != "block" or ((broke := breakage_in(run)) and broke.is_sure):
        return None
    what = "the hook takes its own error for a reason to block"
    return (
        Harm.BLOCKS,
        place_of_exit(host, run) or _last_line(host, run),
        what,
        "report the error, and exit 0 or 1",
    )
