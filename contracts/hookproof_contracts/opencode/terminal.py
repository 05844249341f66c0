"""A plugin shares the host's process, and so its terminal."""

import re
from collections.abc import Iterable
from itertools import takewhile

from hookproof import Finding
from hookproof.common.words import excerpt
from hookproof.fakes.http import is_local
from hookproof.hosts.opencode.locations import place_of_pattern
from hookproof.hosts.opencode.needs import missing_programs
from hookproof.hosts.opencode.trace import Note, OpenCodeTrace
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.suite import contract, recorded

MOST_SHOWN = 10
# The bell, and sequences that set a title or raise a notification, leave the screen as it is.
_UNSEEN = re.compile(r"\x1bP.*?\x1b\\|\x1b\].*?(\x07|\x1b\\)|\x07", re.DOTALL)
_LOG = 'use `client.app.log({ body: { service, level: "info", message } })`'


def _went_outside(trace: OpenCodeTrace, printed: Note | None) -> bool:
    """Before it printed. The sandbox is offline, and users mostly are not."""
    notes = printed.call.notes if printed and printed.call else trace.notes
    earlier = takewhile(lambda note: note is not printed, notes)
    hosts = [note["host"] for note in earlier if note.kind == "connect"]
    if printed is None or printed.kind == "spawn":
        hosts += (request.host for request in trace.requests)
    return not all(map(is_local, hosts))


@contract(
    "opencode.terminal.output",
    "Nothing is printed over the terminal interface, by the plugin or by a program that it starts.",
    source=recorded("The streams that a plugin shares with the host", "stdout-noise"),
    prepare=OpenCodeEvidence.start_all,
)
def output(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    findings = []
    for trace in evidence.traces:
        for note, text in trace.printed() if trace.noted("end") else ():
            seen = "\n".join(line for line in _UNSEEN.sub("", text).split("\n") if not missing_programs(line))
            if not seen.strip() or _went_outside(trace, note):
                continue
            call, frames, said = note.call if note else None, note.frames if note else [], excerpt(seen, 80)
            if note and note.kind == "spawn":
                what = f"runs `{excerpt(' '.join(note['argv']), 50)}`, which prints"
                fix = (
                    "add `.quiet()`" if note["inShell"] else 'set `stdout` and `stderr` to "ignore" or "pipe"'
                )
            else:
                what, fix = "prints", _LOG
                frames = frames or [
                    place_of_pattern(evidence.plugin, "", re.escape(note["how"]) if note else r"std(out|err)")
                ]
            message = f'{subject(call)} {what} "{said}" over the terminal interface.'
            findings.append(evidence.finding(trace, call, message, fix, frames, group=fix))
    if not findings:
        evidence.loaded()
    return list(gravest_at_each_line(findings))[:MOST_SHOWN]
