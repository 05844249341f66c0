"""What a save does: the id that it gives, who then finds it, and what text is kept."""

import json
import re
from collections.abc import Iterator

from hookproof import Finding, NotExercised
from hookproof.common.words import excerpt
from hookproof.hosts.mcp.record import Exchange, member
from hookproof_contracts.cortex.server.evidence import UUID, HttpAnswer
from hookproof_contracts.cortex.tools.catalogue import SERVER, schemas
from hookproof_contracts.cortex.tools.evidence import (
    EACH_MODE,
    NOTE,
    PRIVATE_TEXT,
    REDACTED_TEXT,
    SOURCE,
    ModeAndProfile,
    SettingReplies,
    ToolsEvidence,
    reference_in,
)
from hookproof_contracts.cortex.tools.suite import SUITE

_ID_ARGUMENTS = ("id", "observation_id", "from_id", "to_id")


def _outcome(call: Exchange | None) -> str:
    return (
        excerpt(json.dumps(call.result or call.error, ensure_ascii=False))
        if call and call.response
        else "no answer"
    )


def _shown(answer: HttpAnswer) -> str:
    return f"{answer.status} {excerpt(json.dumps(answer.body, ensure_ascii=False))}"


@SUITE.contract(
    "cortex.tools.ids",
    "Ids are integers in local and hybrid mode and UUIDs in server mode, in results and in schemas.",
    source=SOURCE,
    prepare=lambda evidence: evidence.start(EACH_MODE),
)
def ids(evidence: ToolsEvidence) -> Iterator[Finding]:
    return evidence.judged(EACH_MODE, _id_faults)


def _id_faults(replies: SettingReplies) -> Iterator[Finding]:
    is_server, reference = replies.setting.mode == SERVER, reference_in(replies.saved)
    key, kind = ("public_id", "a UUID") if is_server else ("local_id", "a positive integer")
    id = reference.get(key)
    is_right = bool(re.fullmatch(UUID, str(id))) if is_server else type(id) is int and id > 0
    if not is_right or len(reference) > 1:
        got = f"the reference {json.dumps(reference)}" if reference else _outcome(replies.saved)
        fix = f"give structured content whose `observation_ref` holds only `{key}`, {kind}"
        yield Finding(f"In {replies.setting}, `cortex_save` gives {got}.", fix=fix)
    elif not replies.read or replies.read.is_refused or NOTE["title"] not in replies.read.text:
        message = f"In {replies.setting}, reading the saved id gives {_outcome(replies.read)}."
        yield Finding(message, fix="have `cortex_get_observation` take the id that `cortex_save` gives")
    fitting, wrong = ["string"] if is_server else ["integer", "number"], []
    for name in sorted(schemas(SERVER).keys() & replies.tools.keys()):
        taken = member(member(replies.tools[name], "inputSchema"), "properties")
        for argument in _ID_ARGUMENTS:
            declared = member(taken, argument).get("type", fitting)
            if not any(each in fitting for each in (declared if isinstance(declared, list) else [declared])):
                wrong.append(f"`{argument}` of `{name}`")
    if wrong:
        message = f"In {replies.setting}, the schema does not let {', '.join(wrong)} be {kind}."
        yield Finding(message, fix=f"declare the type `{fitting[0]}`")


@SUITE.contract(
    "cortex.tools.shared-store",
    "A save over MCP is found over HTTP, with the same id and text, while both run.",
    source=SOURCE,
    prepare=lambda evidence: evidence.start(EACH_MODE),
)
def shared_store(evidence: ToolsEvidence) -> Iterator[Finding]:
    def judge(replies: SettingReplies) -> Iterator[Finding]:
        assert replies.saved and replies.found
        if replies.saved.is_refused or not replies.saved.response:
            message = f"In {replies.setting}, `cortex_save` gives {_outcome(replies.saved)}."
            yield Finding(message, fix="save with only a project, a title and content, in a new session")
            return
        wanted = NOTE | dict(zip(["id"], reference_in(replies.saved).values(), strict=False))
        results = replies.found.body if isinstance(replies.found.body, list) else []
        if not any(isinstance(each, dict) and wanted.items() <= each.items() for each in results):
            message = (
                f"In {replies.setting}, after a save, {replies.found.asked} gives {_shown(replies.found)}."
            )
            yield Finding(message, fix="have `mcp` and `serve` use one store, and commit before answering")

    return evidence.judged(EACH_MODE, judge, needs=lambda replies: replies.found)


@SUITE.contract(
    "cortex.tools.server-token",
    "In server mode, /api/me and /mcp refuse a request that has no token.",
    source=SOURCE,
    prepare=lambda evidence: evidence.start([ModeAndProfile(SERVER)]),
)
def server_token(evidence: ToolsEvidence) -> Iterator[Finding]:
    def judge(replies: SettingReplies) -> Iterator[Finding]:
        for answer in replies.without_token:
            if answer.status not in (401, 403):
                yield Finding(f"With no token, {answer.asked} gives {_shown(answer)}.", fix="answer 401")

    return evidence.judged([ModeAndProfile(SERVER)], judge, needs=lambda replies: replies.without_token)


@SUITE.contract(
    "cortex.tools.private-as-sent",
    "The reference server stores a plain HTTP client's private text as sent.",
    source="Cortex's plugin specification: redaction is the plugin's work, and other clients get none.",
    prepare=lambda evidence: evidence.start(EACH_MODE if evidence.is_reference else []),
)
def private_as_sent(evidence: ToolsEvidence) -> Iterator[Finding]:
    return _stored_as(
        evidence, "HTTP", PRIVATE_TEXT, "store text as sent, and leave redaction to the plugins"
    )


@SUITE.contract(
    "cortex.tools.private-redacted",
    "The reference's tools store `[REDACTED]` in place of a private span.",
    source="Cortex's plugin specification: a plugin strips private text, and both plugins install the tools.",
    prepare=lambda evidence: evidence.start(EACH_MODE if evidence.is_reference else []),
)
def private_redacted(evidence: ToolsEvidence) -> Iterator[Finding]:
    return _stored_as(evidence, "MCP", REDACTED_TEXT, "redact each text argument before the tool runs")


def _stored_as(evidence: ToolsEvidence, way: str, wanted: str, fix: str) -> Iterator[Finding]:
    if not evidence.is_reference:
        raise NotExercised("Only the reference is held to this: upstream's server has rules of its own.")

    def judge(replies: SettingReplies) -> Iterator[Finding]:
        if (stored := replies.private[way])["content"] != wanted:
            got = repr(stored["content"]) if stored["content"] else _shown(stored)
            message = f"In {replies.setting}, {PRIVATE_TEXT!r} sent over {way} is read back as {got}."
            yield Finding(message, fix=fix)

    return evidence.judged(EACH_MODE, judge, needs=lambda replies: replies.private)
