"""Search. There is no embedding model, so each result says what was really matched."""

from collections import defaultdict
from contextlib import suppress
from itertools import islice

from cortex_ref.memory import Store
from cortex_ref.memory.errors import Invalid, NotFound
from cortex_ref.memory.fields import Record, required_text
from cortex_ref.memory.observations import TYPES, Filter
from cortex_ref.memory.search import matching_any, words_of
from cortex_ref.tools.declare import ANY_PROJECT, ToolContext, count, flag, number, text, tool
from cortex_ref.tools.reading import ANY_SCOPE, preview

_EVERY_WORD = "every word, by its stem"
_ANY_WORD = "stemmed words, any of them; there is no embedding model, so synonyms are not found"
_MOST_VISITED = 1000
_FUSION_OFFSET = 60  # the usual constant of reciprocal rank fusion

QUERY = text("Plain words, with no operators. `*` alone lists the newest.", required=True)
LIMIT = count("Results.", 10, 50)


@tool(
    "reads",
    query=QUERY,
    type=text("Only this kind.", enum=list(TYPES)),
    project=ANY_PROJECT,
    scope=ANY_SCOPE,
    mode=text(
        "direct needs every word. semantic needs any, by stem. auto tries direct, then semantic. "
        "multi_hop adds memories up to two links from what auto finds.",
        enum=["auto", "direct", "semantic", "multi_hop"],
        default="auto",
    ),
    lexical_weight=number("In semantic search, the weight of matching every word.", 1, most=100),
    vector_weight=number("In semantic search, the weight of matching any word.", 1, most=100),
    limit=LIMIT,
    graph_expand=flag("Add memories one link from the matches."),
)
def search(setting: ToolContext, given: Record) -> Record:
    """Search memories. Gives previews, best first; cortex_get_observation gives the whole text."""
    store, query, mode, limit = setting.store, required_text(given, "query"), given["mode"], given["limit"]
    only = Filter(*(given.get(name, "") for name in ("project", "scope", "type")))
    weights = given["lexical_weight"], given["vector_weight"]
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
    weights: tuple[float, float] = (1, 1),
) -> tuple[list[Record], str]:
    """The best observations, and how they were matched."""
    strict = store.search(query, only, limit)
    if query.strip() == "*":
        return strict, "the newest"
    if mode == "direct" or (strict and mode != "semantic"):
        return strict, _EVERY_WORD
    loose = matching_any(store.database, query, only, limit)
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in zip(weights, (strict, loose), strict=True):
        for place, observation in enumerate(ranking if weight else [], _FUSION_OFFSET):
            scores[observation["id"]] += weight / place
    by_id = {observation["id"]: observation for observation in strict + loose}
    return [by_id[best] for best in sorted(scores, key=lambda row: -scores[row])[:limit]], _ANY_WORD


def _linked(store: Store, found: list[Record], only: Filter, hops: int) -> list[Record]:
    linked = []
    for step in islice(store.graph.around([each["id"] for each in found], hops), _MOST_VISITED):
        with suppress(NotFound):  # Another process has just deleted it.
            if only.admits(observation := store.observations.get(step.node)):
                linked.append(
                    preview(store, observation) | {"hops": step.depth, "via": store.ids.of(step.via)}
                )
    return linked
