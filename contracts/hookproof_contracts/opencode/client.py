"""What a plugin asks of the host through `client`."""

from collections.abc import Iterable

from hookproof import Finding, NotExercised
from hookproof.hosts.opencode.trace import Note
from hookproof_contracts.opencode.evidence import OpenCodeEvidence, gravest_at_each_line, subject
from hookproof_contracts.opencode.suite import contract, recorded


@contract(
    "opencode.client.refused",
    "The host accepts each `client` call. A refusal is not thrown, so it goes unseen.",
    source=recorded("The replies to malformed calls", "output-rejected"),
    prepare=OpenCodeEvidence.start_all,
)
def refused(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    calls = list(evidence.noted("client"))
    if not calls:
        evidence.loaded()
        raise NotExercised("The plugin was not seen to use `client`.")
    return gravest_at_each_line(
        evidence.finding(
            trace,
            note.call,
            f"{subject(note.call)} calls `client.{note['method']}`, and the host refuses it: "
            f"{note['refused']}.",
            "pass `{ path: { id }, body: { ... } }`"
            if "session." in note["method"]
            else "pass `{ body: { ... } }`, with that field",
            note.frames,
            group=f"{note['method']}: {note['refused']}",
        )
        for trace, note in calls
        if note["refused"] and not _is_retried(note)
    )


def _is_retried(refused: Note) -> bool:
    """A plugin for several versions of the client tries one shape after another."""
    calls = refused.call.noted("client") if refused.call else [refused]
    following = calls[next(index for index, note in enumerate(calls) if note is refused) + 1 :][:1]
    return any(note["method"] == refused["method"] != "app.log" and not note["refused"] for note in following)


@contract(
    "opencode.client.loop",
    "A prompt that the plugin sends does not set off another without end.",
    source=recorded("The hooks and events that a plugin's own prompt raises", "stop-loop"),
    prepare=OpenCodeEvidence.start_all,
)
def loop(evidence: OpenCodeEvidence) -> Iterable[Finding]:
    if not any(note["method"].startswith("session.prompt") for _, note in evidence.noted("client")):
        evidence.loaded()
        raise NotExercised("The plugin was not seen to send a prompt.")
    return gravest_at_each_line(
        evidence.finding(
            trace,
            note.call,
            f"{subject(note.call)} sends a prompt that sets it off again, "
            f"{note['length']} times and counting.",
            "remember that you have prompted; if the loop is meant, "
            "set `intended_stop_loop = true` in hookproof.toml",
            [
                frame
                for sent in (note.call.noted("client") if note.call else [])[-1:]
                for frame in sent.frames
            ],
        )
        for trace, note in evidence.noted("loop")
        if not evidence.plugin.config.intended_stop_loop
    )
