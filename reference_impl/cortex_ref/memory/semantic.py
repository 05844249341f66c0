"""Semantic search: words blended with meaning if there is a model, and words alone if there is none."""

import heapq
import re
from collections import defaultdict
from contextlib import suppress
from typing import NamedTuple

from cortex_ref.memory import search
from cortex_ref.memory.embeddings import Similarities
from cortex_ref.memory.errors import NotFound, Unavailable
from cortex_ref.memory.fields import Record
from cortex_ref.memory.observations import Filter
from cortex_ref.memory.stop_words import without_stop_words
from cortex_ref.memory.store import Store

EVERY_WORD = "every word, by its stem"
_CANDIDATES = 50  # of each kind; no search gives more
_FUSION_OFFSET = 60  # the usual constant of reciprocal rank fusion
_IDENTIFIER = re.compile(r"(?=.{4}).*(?:[0-9_]|\w\.\w\w|[a-z][A-Z])")  # ERR_42, cart.py, addItem


class Weights(NamedTuple):
    lexical: float
    vector: float


def matching(
    store: Store, query: str, only: Filter, limit: int, weights: Weights
) -> tuple[list[Record], str]:
    """The best observations, and how they were matched."""
    words = without_stop_words(search.words_of(query))
    if not words:
        return store.search(query, only, limit), f"{EVERY_WORD}, since the query has only stop words"
    if not weights.vector:
        return store.search(" ".join(words), only, limit), f"{EVERY_WORD}, except stop words"
    try:
        near = store.embeddings.compare(query, only)
    except Unavailable as reason:
        matched = f"stemmed words, any but stop words; synonyms are not found, because {reason}"
        return _by_words(store, words, only, limit, weights), matched
    matched = f"meaning, by the model {near.model}" + (", and stemmed words" if weights.lexical else "")
    if near.waiting:
        matched += (
            f"; memories not yet embedded, which only words can find: {near.waiting}. "
            "Each search embeds some, and `cortex-ref embeddings update` all"
        )
    return _blended(store, words, near, only, limit, weights), matched


def _by_words(store: Store, words: list[str], only: Filter, limit: int, weights: Weights) -> list[Record]:
    """With no model, the vector weight goes to matching any word, and the lexical one to matching all."""
    every, some = _word_matches(store, words, only, limit)
    scores: dict[int, float] = defaultdict(float)
    for weight, ranking in zip(weights, (every, some), strict=True):
        for place, observation in enumerate(ranking if weight else [], _FUSION_OFFSET):
            scores[observation["id"]] += weight / place
    by_id = {observation["id"]: observation for observation in every + some}
    return [by_id[best] for best in sorted(scores, key=lambda row: -scores[row])[:limit]]


def _blended(
    store: Store, words: list[str], near: Similarities, only: Filter, limit: int, weights: Weights
) -> list[Record]:
    every, some = _word_matches(store, words, only, _CANDIDATES) if weights.lexical else ([], [])
    nearest = heapq.nlargest(_CANDIDATES, near.by_id, key=lambda row: (near.by_id[row], row))
    candidates = list(dict.fromkeys([*(each["id"] for each in every + some), *nearest]))
    held = search.words_held(store.database, words, candidates) if weights.lexical else {}
    held |= {each["id"]: words for each in every}  # The index lacks words of scripts without spaces.
    scores = {}
    for row in candidates:
        its_words, cosine = held.get(row, []), near.by_id.get(row)
        share = len(its_words) / len(words)
        # A word or two in common is chance, unless one is an identifier, which a model reads poorly.
        if cosine is None or cosine >= near.floor or share > 0.5 or any(map(_IDENTIFIER.match, its_words)):
            # Squared, so that a stray word does not outweigh a nearer meaning.
            scores[row] = weights.lexical * share**2 + weights.vector * (cosine or 0)
    found = []
    for best in sorted(scores, key=lambda row: -scores[row])[:limit]:
        with suppress(NotFound):  # Another process has just deleted it.
            found.append(search.as_result(store.observations.get(best), words))
    return found


def _word_matches(
    store: Store, words: list[str], only: Filter, limit: int
) -> tuple[list[Record], list[Record]]:
    """Those that hold every word, and those that hold some."""
    query = " ".join(words)
    return store.search(query, only, limit), search.matching_any(store.database, query, only, limit)
