"""What can be seen to have gone wrong in one run, before asking why."""

import re
from enum import StrEnum

from hookproof.diagnosis import patterns
from hookproof.diagnosis.crashes import breakage
from hookproof.fakes.http import is_local
from hookproof.fakes.network import connections
from hookproof.hosts.command_hooks.trace import HookRun
from hookproof.model.activity import Ending
from hookproof_contracts.command_hooks.gathering.breakage import breakage_in

_BLOCKING_WORDS = re.compile(
    r"\b(block(ed|ing)?|den(y|ied)|refus\w+|reject\w*|forbid\w*"
    r"|not (allowed|permitted)|prohibit\w*|dangerous)\b",
    re.IGNORECASE,
)
# Code that can run text as a command, the most telling first
EXECUTES_TEXT = (
    r"\beval\b",
    r"shell\s*[=:]\s*[Tt]rue|os\.(system|popen)\(|(\bexecSync|(?<![/\w]\.)\bexec|[sp]\.exec)\(\s*[`\"'\w]",
    r"\b(ba|z|da)?sh\s+-c\b|\|\s*(ba)?sh\b(?!\W*[*\"'])",
    r"\b(python3?\s+(-c|-?\s*<<)|node\s+-[ep])",
    r"\bxargs\b",
)
EXITS_2 = r"\b(exit(Code)?|SystemExit|return)\W{1,3}2\b"
_LOOKED_AT = 20_000


class Symptom(StrEnum):
    HANG = "hang"
    CRASH = "crash"  # an exit code that the host shows as an error, or one that blocks by accident
    HIDDEN_ERROR = "hidden error"  # exit 0, though one of its programs broke
    REJECTED = "rejected"


def error_text(run: HookRun) -> str:
    if broke := breakage_in(run):
        return broke.text
    stderr = run.completed.stderr.strip()
    shown = next(
        (d.text for d in run.answer.deliveries if patterns.FAILED_IMPORT.search(d.text[:_LOOKED_AT])), ""
    )
    return breakage(stderr) or shown or stderr.partition("\n")[0] or run.completed.stdout.strip()


def sounds_like_a_block(text: str) -> bool:
    """A hint for the advice. It never decides whether a hook fails."""
    return bool(_BLOCKING_WORDS.search(text[:_LOOKED_AT]))


def symptom_of(run: HookRun) -> Symptom | None:
    done, answer = run.completed, run.answer
    if done.ending in (Ending.OUT_OF_TIME, Ending.ABANDONED):
        return Symptom.HANG
    if done.ending in (Ending.FLOODED, Ending.FORKED):
        return None
    broke = breakage_in(run)
    if done.exit == 2 and run.handler.facts.is_a_hook:
        if broke and broke.is_sure:
            return Symptom.CRASH
    elif done.exit != 0 and not answer.document and (broke or not answer.decision):
        return Symptom.CRASH
    if any(dropped.kind == "rejected" for dropped in answer.dropped):
        return Symptom.REJECTED
    if done.exit != 2 and (_admits_broken_import(run) or (broke and not answer.decision)):
        return Symptom.HIDDEN_ERROR
    return None


def _admits_broken_import(run: HookRun) -> bool:
    """The tracer saw an import fail, and the hook prints that failure in place of its work."""
    names = [module.name for module in run.notes.missing_modules]
    return bool(patterns.FAILED_IMPORT.search(run.completed.stdout[:_LOOKED_AT])) and any(
        name in run.completed.stdout for name in names
    )


def outside_hosts(run: HookRun) -> list[str]:
    aimed = [
        *(attempt.host for attempt in connections(run.notes)),
        *(request.host for request in run.requests),
    ]
    return list(dict.fromkeys(host for host in aimed if not is_local(host)))


def calls_local_service(run: HookRun) -> bool:
    return any(is_local(attempt.host) for attempt in connections(run.notes))


def reaction(run: HookRun) -> tuple[object, ...]:
    """Enough of a run to tell whether the hook took another branch."""
    answer, done = run.answer, run.completed
    said = (answer.reason or done.stdout.strip() or done.stderr.strip())[:400]
    started = frozenset(spawn.argv[0] for spawn in (*run.notes.calls, *run.notes.spawns))
    return done.exit, done.ending, answer.decision, started, re.sub(r"\d+", "", said)
