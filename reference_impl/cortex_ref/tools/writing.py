"""The tools that write memories."""

import hashlib
import json
from contextlib import suppress
from typing import Any

from cortex_ref.memory import Store
from cortex_ref.memory.errors import Conflict, Invalid, NotFound
from cortex_ref.memory.fields import Fields, Record, optional_text, required_text
from cortex_ref.memory.graph import RELATIONS
from cortex_ref.memory.observations import SOURCES, TYPES, Status
from cortex_ref.memory.sessions import DEFAULT_PROJECT, manual_session
from cortex_ref.tools.declare import (
    ONE_PROJECT,
    Argument,
    ToolContext,
    number,
    observation_id,
    reference_key,
    text,
    tool,
)

SCOPES = ("project", "personal")
TITLE = text("A line that someone would search for. At most 200 bytes.", required=True)
CONTENT = text("What, why and where. At most 64 KiB.", required=True)
SCOPE = text("Whom it concerns.", enum=list(SCOPES), default=SCOPES[0])
SESSION = text("The current session's id. By default, manual-save-PROJECT.")
TOPIC = text("A stable name for a subject that changes. Saving under it again replaces the memory.")
RELATION_TYPE = text("How the first stands to the second.", required=True, enum=list(RELATIONS))
RELATION_DETAILS = {
    "weight": number("How strong the link is.", 1, most=10),
    "confidence": number("How sure you are.", 1, most=1),
    "reasoning": text("Why they are linked."),
}
_OBSERVATION = {
    "title": TITLE,
    "content": CONTENT,
    "type": text("The kind of memory.", enum=list(TYPES), default=TYPES[0]),
    "session_id": SESSION,
    "project": text(f"The project's name. By default the session's, else `{DEFAULT_PROJECT}`."),
    "scope": SCOPE,
    "topic_key": TOPIC,
    "confidence": number("How sure you are.", 1, most=1),
    "source": text("Where it came from.", enum=list(SOURCES), default=SOURCES[0]),
}


class Receipt(dict[str, Any]):
    """The answer to a write, which goes out as structured content too."""

    def __init__(self, store: Store, observation: Fields, status: Status) -> None:
        reference = {reference_key(store.ids.are_public): store.ids.of(observation["id"])}
        super().__init__(observation_ref=reference, status=status)


def _write(store: Store, fields: Fields, *, session_must_exist: bool = False) -> tuple[Record, Status]:
    session, project = optional_text(fields, "session_id"), optional_text(fields, "project")
    with store.database.transaction():
        if session and not project:
            with suppress(NotFound):
                project = store.sessions.get(session)["project"]
        project = project or DEFAULT_PROJECT
        placed = {"project": project, "session_id": session or manual_session(project)}
        if not (session and session_must_exist):
            store.sessions.ensure(required_text(placed, "session_id"), project)
        return store.observations.write({**fields, **placed})


@tool("replaces", **_OBSERVATION, tags=text("Comma-separated labels."))
def save(setting: ToolContext, given: Record) -> Receipt:
    """Save a decision, fix, discovery, pattern or preference for later sessions, less any private span."""
    tags = [tag.strip() for tag in given.get("tags", "").split(",") if tag.strip()]
    return Receipt(setting.store, *_write(setting.store, given | {"tags": tags}))


@tool(
    "adds",
    content=text("Goal, Discoveries, Accomplished, Next Steps and Relevant Files.", required=True),
    project=text("The project's name.", required=True),
    session_id=SESSION,
)
def session_summary(setting: ToolContext, given: Record) -> Receipt:
    """Save a summary of this session, before finishing or after compaction. The session stays open."""
    title = f"Session summary: {required_text(given, 'project')}".encode()[:200].decode(errors="ignore")
    return Receipt(setting.store, *_write(setting.store, given | {"title": title, "type": "session_summary"}))


@tool(
    "replaces",
    id=observation_id("The memory to change."),
    title=text("The new title."),
    content=text("The new content."),
    type=text("The new kind.", enum=list(TYPES)),
    project=text("The project to move it to."),
    scope=text("The new scope.", enum=list(SCOPES)),
    topic_key=text("The new topic key, or an empty one for none."),
)
def update(setting: ToolContext, given: Record) -> Receipt:
    """Correct one or more fields of a memory. The earlier version is kept as a revision."""
    row = given.pop("id")
    if not given:
        raise Invalid("give at least one field to change")
    return Receipt(setting.store, setting.store.observations.update(row, given), "updated")


@tool(
    "replaces",
    title=TITLE,
    content=text("What must or must not be done.", required=True),
    project=ONE_PROJECT,
    scope=text("A personal rule holds in every project.", enum=list(SCOPES), default=SCOPES[0]),
    topic_key=text("The rule's name, by default its title. Saving under it again replaces the rule."),
)
def save_rule(setting: ToolContext, given: Record) -> Receipt:
    """Save a standing rule that agents must follow in a project."""
    return Receipt(setting.store, *setting.store.rules.save(given))


_TAGS = Argument({"type": "array", "description": "Labels.", "items": {"type": "string"}})
_TARGET = Argument({"description": "The observation_ref of an earlier memory."}, True, names="reference")


@tool(
    "replaces",
    idempotency_key=text("A name for this write, the same on each retry.", required=True),
    observation=Argument({"description": "The memory."}, True, _OBSERVATION | {"tags": _TAGS}),
    relation=Argument(
        {"description": "A link from the new memory to an earlier one."},
        fields={"target": _TARGET, "type": RELATION_TYPE, **RELATION_DETAILS},
    ),
    capability_tuple=Argument({"description": "Any JSON value. It only counts as part of the payload."}),
)
def handoff(setting: ToolContext, given: Record) -> Receipt:
    """Save a memory and its link together, once per key. A retry is replayed; a changed payload conflicts."""
    store, key = setting.store, required_text(given, "idempotency_key")
    # 1 and 1.0 are one number in JSON.
    payload = json.loads(json.dumps(given), parse_float=lambda n: int(f) if (f := float(n)) % 1 == 0 else f)
    digest = hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest()
    with store.database.transaction():
        for earlier in store.database.rows("SELECT * FROM handoffs WHERE key = ?", key):
            if earlier["digest"] != digest:
                raise Conflict("this idempotency_key was used with another payload")
            try:
                return Receipt(store, store.observations.get(earlier["observation_id"]), "replayed")
            except NotFound:
                raise Conflict("the memory saved under this idempotency_key has been deleted") from None
        saved, status = _write(store, given["observation"], session_must_exist=not store.ids.are_public)
        if link := given.get("relation"):
            store.graph.relate(saved["id"], link["target"], link | {"relation_type": link["type"]})
        store.database.insert("handoffs", {"key": key, "digest": digest, "observation_id": saved["id"]})
    return Receipt(store, saved, status)
