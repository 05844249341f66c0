"""The tools that read memories back, other than by search."""

from collections.abc import Sequence
from importlib.metadata import version

from cortex_ref.memory import Store
from cortex_ref.memory.fields import DEFAULT_LIMIT, MAX_LIMIT, Record
from cortex_ref.memory.observations import Filter
from cortex_ref.memory.search import window
from cortex_ref.profiles import PROFILES
from cortex_ref.tools.declare import (
    ANY_PROJECT,
    ToolContext,
    count,
    observation_id,
    text,
    tool,
)
from cortex_ref.tools.writing import SCOPES

PREVIEW_BYTES = 300
_RECENT = 5

ANY_SCOPE = text("Only this scope.", enum=list(SCOPES))


def preview(store: Store, observation: Record, words: Sequence[str] = ()) -> Record:
    return {
        "id": store.ids.of(observation["id"]),
        **{name: observation[name] for name in ("title", "type", "project", "updated_at")},
        "preview": window(observation["content"], list(words), PREVIEW_BYTES),
    }


@tool("reads", id=observation_id("The memory's id, as a search or a save gave it."))
def get_observation(setting: ToolContext, given: Record) -> Record:
    """Read one memory in full."""
    return setting.store.ids.shown(setting.store.observations.get(given["id"]))


@tool("reads", project=ANY_PROJECT, scope=ANY_SCOPE, limit=count("Memories.", DEFAULT_LIMIT, MAX_LIMIT))
def context(setting: ToolContext, given: Record) -> Record:
    """See what happened lately: the latest sessions, prompts and memories, newest first."""
    store, project = setting.store, given.get("project", "")
    newest = store.observations.newest(Filter(project, given.get("scope", "")), given["limit"])
    return {
        "sessions": [_cut(session, "summary") for session in store.sessions.newest(project, _RECENT)],
        "prompts": [
            _cut(store.ids.shown(prompt, "prompt"), "content")
            for prompt in store.sessions.newest_prompts(project, _RECENT)
        ],
        "observations": [preview(store, observation) for observation in newest],
    }


def _cut(record: Record, field: str) -> Record:
    return record | {field: window(record[field], [], PREVIEW_BYTES)} if field in record else record


@tool(
    "reads",
    observation_id=observation_id("The memory whose past to show."),
    limit=count("Versions.", DEFAULT_LIMIT, MAX_LIMIT),
)
def revision_history(setting: ToolContext, given: Record) -> Record:
    """List the earlier versions of a memory, newest first."""
    earlier = setting.store.observations.revisions(given["observation_id"], given["limit"])
    return {"revisions": [setting.store.ids.shown(each) for each in earlier]}


@tool("reads")
def get_status(setting: ToolContext, given: Record) -> Record:
    """Report this server's mode, version, capabilities and profiles, and how much it holds."""
    store = setting.store
    has_model = store.embeddings.status()["model"] is not None
    return {
        "mode": store.mode,
        "version": version("hookproof"),
        "database": "sqlite",
        "ids": "uuid" if store.ids.are_public else "integer",
        "capabilities": {"embeddings": has_model, "sync": False, "code_languages": ["python"]},
        "profiles": {name: len(tools) for name, tools in PROFILES.items()},
        "tools": setting.tools,
        "stored": store.stats(),
    }
