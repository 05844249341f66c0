"""The tools of the knowledge graph."""

from itertools import islice

from cortex_ref.memory import Store
from cortex_ref.memory.fields import Record
from cortex_ref.tools.declare import ToolContext, count, integer, observation_id, text, tool
from cortex_ref.tools.reading import preview
from cortex_ref.tools.writing import RELATION_DETAILS, RELATION_TYPE

MOST_DEPTH = 10
_MAX_VISITED = count("Memories to look at.", 1000, 10_000)


def _shown(store: Store, relation: Record) -> Record:
    return relation | {end: store.ids.of(relation[end]) for end in ("from_id", "to_id")}


@tool(
    "replaces",
    from_id=observation_id("The first memory."),
    to_id=observation_id("The second memory."),
    relation_type=RELATION_TYPE,
    **RELATION_DETAILS,
    source=text("Who or what made the link."),
)
def relate(setting: ToolContext, given: Record) -> Record:
    """Link two memories. Linking them again with the same type replaces the link's details."""
    return _shown(setting.store, setting.store.graph.relate(given["from_id"], given["to_id"], given))


@tool(
    "reads",
    observation_id=observation_id("The memory to start from."),
    depth=integer("Links to follow, in either direction.", 1, MOST_DEPTH),
    max_visited=_MAX_VISITED,
    max_results=count("Results.", 100, 1000),
    format=text(
        "summary lists memories, relationships lists links.",
        enum=["summary", "relationships"],
        default="summary",
    ),
)
def graph(setting: ToolContext, given: Record) -> Record:
    """List the memories, or the links, around a memory, nearest first."""
    store, start, most = setting.store, given["observation_id"], given["max_results"]
    if given["format"] == "summary":
        return neighbours(store, start, given["depth"], min(most, given["max_visited"]))
    store.observations.get(start)
    # Each link within the depth touches a memory that is a step nearer.
    inner = list(islice(store.graph.around([start], given["depth"] - 1), given["max_visited"]))
    links = {
        (link["from_id"], link["to_id"], link["relation_type"]): link
        for node in [start, *(step.node for step in inner)][: given["max_visited"]]
        for link in store.graph.relations(node)
    }
    return {
        "relationships": [_shown(store, link) for link in islice(links.values(), most)],
        "truncated": len(links) > most or len(inner) == given["max_visited"],
    }


def neighbours(store: Store, start: int, depth: int, most: int) -> Record:
    store.observations.get(start)
    steps = list(islice(store.graph.around([start], depth), most + 1))
    return {
        "neighbours": [
            preview(store, store.observations.get(node)) | {"depth": hops, "via": store.ids.of(via)}
            for node, hops, via in steps[:most]
        ],
        "truncated": len(steps) > most,
    }


@tool(
    "reads",
    from_id=observation_id("Where the path starts."),
    to_id=observation_id("Where it ends."),
    max_depth=integer("The most links in it.", 5, 100),
    max_visited=_MAX_VISITED,
)
def graph_path(setting: ToolContext, given: Record) -> list[int | str]:
    """Find the shortest chain of links between two memories, as a JSON array of ids, empty for none."""
    return [setting.store.ids.of(node) for node in setting.store.graph.path(**given)]
