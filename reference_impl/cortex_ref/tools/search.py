"""Search. An embedding model is optional, so each result says what was really matched."""

from contextlib import suppress
from itertools import islice

from cortex_ref.memory import Store, semantic
from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.memory.fields import Record, required_text
from cortex_ref.memory.observations import TYPES, Filter
from cortex_ref.memory.search import words_of
from cortex_ref.tools.declare import ANY_PROJECT, ToolContext, count, flag, number, text, tool
from cortex_ref.tools.reading import ANY_SCOPE, preview

_MOST_VISITED = 1000
_EQUAL_WEIGHTS = semantic.Weights(1, 1)

QUERY = text("Plain words, with no operators. `*` alone lists the newest.", required=True)
LIMIT = count("Results.", 10, 50)


@tool(
    "reads",
    query=QUERY,
    type=text("Only this kind.", enum=list(TYPES)),
    project=ANY_PROJECT,
    scope=ANY_SCOPE,
    mode=text(
        "direct needs every word. semantic ignores stop words and needs any other, by stem; it finds other "
        "wording only if the result's `matched` names a model. auto tries direct, then semantic. "
        "multi_hop adds memories up to two links from what auto finds.",
        enum=["auto", "direct", "semantic", "multi_hop"],
        default="auto",
    ),
    lexical_weight=number("In semantic search, the weight of holding the query's words.", 1, most=100),
    vector_weight=number(
        "In semantic search, the weight of meaning. With no model, that of holding any one word.", 1, most=100
    ),
    limit=LIMIT,
    graph_expand=flag("Add memories one link from the matches."),
)
def search(setting: ToolContext, given: Record) -> Record:
    """Search memories. Gives previews, best first; cortex_get_observation gives the whole text."""
    store, query, mode, limit = setting.store, required_text(given, "query"), given["mode"], given["limit"]
    only = Filter(*(given.get(name, "") for name in ("project", "scope", "type")))
    weights = semantic.Weights(given["lexical_weight"], given["vector_weight"])
    if not any(weights):
        raise Invalid("lexical_weight and vector_weight must not both be 0")
    found, matched = matches(store, query, only, limit, mode, weights)
    results = [preview(store, each, words_of(query)) for each in found]
    if hops := 2 if mode == "multi_hop" else int(given["graph_expand"]):
        results += _linked(store, found, only, hops)
        matched += f"; then relations, up to {hops} away"
    return {"mode": mode, "matched": matched, "results": results[:limit]}


def matches(
    store: Store,
    query: str,
    only: Filter,
    limit: int,
    mode: str = "auto",
    weights: semantic.Weights = _EQUAL_WEIGHTS,
) -> tuple[list[Record], str]:
    """The best observations, and how they were matched."""
    if query.strip() == "*":
        return store.search(query, only, limit), "the newest"
    strict = [] if mode == "semantic" else store.search(query, only, limit)
    if strict or mode == "direct":
        return strict, semantic.EVERY_WORD
    return semantic.matching(store, query, only, limit, weights)


def _linked(store: Store, found: list[Record], only: Filter, hops: int) -> list[Record]:
    linked = []
    for step in islice(store.graph.around([each["id"] for each in found], hops), _MOST_VISITED):
        with suppress(NotFound):  # Another process has just deleted it.
            if only.admits(observation := store.observations.get(step.node)):
                linked.append(
                    preview(store, observation) | {"hops": step.depth, "via": store.ids.of(step.via)}
                )
    return linked
