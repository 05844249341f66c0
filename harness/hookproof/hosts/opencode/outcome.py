"""What some calls came to: who got which text, and what was lost."""

from collections.abc import Iterator, Sequence

from hookproof.hosts.opencode import facts
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.rerun import LOAD, PARTS_OF_LOAD
from hookproof.hosts.opencode.scenario import Focus
from hookproof.hosts.opencode.trace import Call, Note, OpenCodeTrace
from hookproof.model.outcome import Delivery, Dropped, Outcome

_EFFECT_OF_A_THROW = {
    **dict.fromkeys((facts.BEFORE, "shell.env"), "tool_denied"),
    **dict.fromkeys((facts.MESSAGE, "command.execute.before"), "prompt_blocked"),
    **dict.fromkeys((facts.AFTER, "execute", "event", "config", "dispose", *PARTS_OF_LOAD), "none"),
    facts.COMPACTING: "compaction_blocked",
}
_WHY_LOST = {
    "assigned": "a new `output.{}` was assigned, and the host keeps using the old one",
    "unknown": "the host does not read `output.{}`",
    "mcp": "the host does not read `output.{}` for MCP tools",
    "returned": "`{}` was returned, and the host ignores what a hook returns",
    "late": "`output.{}` was changed after the hook had returned, when the host had moved on",
    "replaced": "setting `output.prompt` drops `output.{}`",
}


def why_lost(note: Note) -> str:
    return _WHY_LOST[note["how"]].format(note["field"])


def outcome_of(trace: OpenCodeTrace, calls: Sequence[Call]) -> Outcome:
    outcome = Outcome()
    for call in calls:
        _add_error(outcome, call)
        _add_client_calls(outcome, call)
        _tell(outcome, "user", *(text.rstrip("\n") for _, text in trace.printed_by.get(call, ())))
        outcome.dropped += (
            Dropped(note.details.get("text") or note["field"], why_lost(note)) for note in call.noted("lost")
        )
        _tell(outcome, "user", *(note["error"].message for note in call.noted("stray")))
        outcome.dropped += (
            Dropped(note["why"], "the host cannot read it as a tool's result")
            for note in call.noted("rejected")
        )
        _add_texts(outcome, trace, call)
    for note in trace.rejections:
        if any(call.hook == note["hook"] != "execute" for call in calls):
            outcome.effect = _EFFECT_OF_A_THROW.get(note["hook"], "ends_turn")
            _tell(outcome, "user", f"The host refuses it: {note['why']}")
    outcome.deliveries = list(dict.fromkeys(outcome.deliveries))
    return outcome


def _tell(outcome: Outcome, audience: str, *texts: object) -> None:
    outcome.deliveries += (Delivery(audience, str(text)) for text in texts)


def _add_texts(outcome: Outcome, trace: OpenCodeTrace, call: Call) -> None:
    for text in call.added:
        if call.hook == "experimental.text.complete":
            _tell(outcome, "user", text)
        elif text in trace.heard or call.hook == "tool.definition":
            _tell(outcome, "model", text)
        elif all(text != dropped.text for dropped in outcome.dropped):
            why = (
                "only the title request got it"
                if call.about == "title"
                else "no request to the model holds it"
            )
            outcome.dropped.append(Dropped(text, why))


def _add_error(outcome: Outcome, call: Call) -> None:
    if not call.error or call.about == "title":
        return
    if (effect := _EFFECT_OF_A_THROW.get(call.hook, "ends_turn")) != "none":
        outcome.effect = effect
    if call.hook in (facts.BEFORE, "shell.env", facts.AFTER, "execute"):
        _tell(outcome, "model", call.error.message)
    if call.hook not in ("config", "dispose", *PARTS_OF_LOAD):
        _tell(outcome, "user", call.error.message)


def _add_client_calls(outcome: Outcome, call: Call) -> None:
    for note in call.noted("client"):
        body = note["body"] if isinstance(note["body"], dict) else {}
        if note["refused"]:
            outcome.dropped.append(
                Dropped(f"client.{note['method']}", f"the host refuses it: {note['refused']}")
            )
        elif note["method"] == "tui.showToast":
            _tell(outcome, "user", body.get("message"))
        elif note["method"].startswith("session.prompt") and isinstance(body.get("parts"), list):
            if call.hook == "execute" and note["session"] != call.session:
                continue  # a tool's own errand, whose result is what counts
            _tell(
                outcome, "model", *(p["text"] for p in body["parts"] if isinstance(p, dict) and "text" in p)
            )
            if not body.get("noReply") and outcome.effect == "none":
                outcome.effect = "forces_continuation"


def is_focused(call: Call, focus: Focus) -> bool:
    if focus.hook == LOAD:
        return call.hook in PARTS_OF_LOAD
    hooks = (focus.hook, "execute") if focus.hook == facts.AFTER else (focus.hook,)
    return call.hook in hooks and focus.about in ("", call.about) and call.step >= focus.step


def obstacles(plugin: LoadedPlugin, trace: OpenCodeTrace, shown: Sequence[Call]) -> Iterator[tuple[str, str]]:
    for missed in plugin.missed:
        yield plugin.name_of(missed.file), f"the host does not find {missed.name}"
    for module in trace.noted("module"):
        if module["refused"]:
            yield (
                module["file"],
                f"the host refuses the export `{module['refused'][1]}`, and so the whole file",
            )
    for note in trace.noted("plugin"):
        if note["returned"] in ("undefined", "null"):
            yield (
                note["file"],
                f"the export `{note['name']}` returns {note['returned']}, so every prompt fails",
            )
    for call in trace.calls:
        is_in_the_way = not shown or call.hook in ("import", "factory")
        if is_in_the_way and call not in shown and call.hook != "event" and call.ending != "returned":
            how = f"throws: {call.error.message}" if call.error else "does not settle"
            yield call.file, f"{call.name or 'the module'} {call.hook} {how}"
