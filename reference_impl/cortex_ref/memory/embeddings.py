"""The memories' vectors. A save makes none, so hooks stay quick; a search first makes those that it lacks.

The database names the model, so all processes agree on it, and holds vectors of that model alone.
"""

import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Invalid, Unavailable
from cortex_ref.memory.fields import Record
from cortex_ref.memory.observations import Filter

if TYPE_CHECKING:
    from cortex_ref.memory.embedding_model import EmbeddingModel

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
DEFAULT_FLOOR = 0.25
PASSAGES_PER_SEARCH = 256  # a few seconds
_PASSAGES_PER_COMMIT = 64
_ROWS_PER_READ = 2000
_UNRELATED = ("the train leaves at noon", "Salt makes soup taste better.")
_LACKS_VECTORS = "id NOT IN (SELECT observation_id FROM embeddings)"
# Another process may change the model between two statements of this one.
_IS_CHOSEN = "EXISTS (SELECT 1 FROM embedding_model WHERE fingerprint = ?)"


@dataclass(frozen=True)
class Similarities:
    """How near a query is to each memory that has been embedded."""

    by_id: dict[int, float]
    model: str
    floor: float
    waiting: int


class Embeddings:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._lock = threading.Lock()
        self._loaded: EmbeddingModel | None = None

    def use(self, name: str, folder: Path, floor: float = DEFAULT_FLOOR) -> None:
        """A model that does not work changes nothing."""
        model = _load(folder)
        [first], [second] = (model.embed("", text) for text in _UNRELATED)
        if (chance := model.similarities(first, [second])[0]) >= floor:
            raise Invalid(f"this model rates unrelated sentences {chance:.2f}, so give a --floor above that")
        self._choose({"name": name, "folder": str(folder), "floor": floor}, model)

    def turn_off(self) -> None:
        with self._database.transaction():
            self._database.rows("DELETE FROM embedding_model")
            self._database.rows("DELETE FROM embeddings")

    def status(self) -> Record:
        try:
            chosen, _ = self._current()
        except Unavailable as error:
            return {"model": None, "reason": str(error)}
        [counted] = self._database.rows("SELECT count(*) AS embedded FROM embeddings")
        where = {"model": chosen["name"], "folder": chosen["folder"], "floor": chosen["floor"]}
        return where | counted | {"waiting": len(self._waiting(Filter()))}

    def update(self) -> None:
        self._embed(self._current()[1], self._waiting(Filter()), float("inf"))

    def compare(self, query: str, only: Filter) -> Similarities:
        """Raises Unavailable, with the reason, if there is no model that works."""
        chosen, model = self._current()
        if not model.can_read(query):
            raise Unavailable("the embedding model cannot read this query's script")
        vectors = model.embed(query, "")  # as a title, which is not split
        with suppress(Unavailable):  # A busy or full database can still be read.
            self._embed(model, self._waiting(only), PASSAGES_PER_SEARCH)
        by_id = self._scan(model, vectors[0], only) if vectors else {}
        return Similarities(by_id, chosen["name"], chosen["floor"], len(self._waiting(only)))

    def _current(self) -> tuple[Record, "EmbeddingModel"]:
        with self._lock:
            if not (rows := self._database.rows("SELECT * FROM embedding_model")):
                raise Unavailable("there is no embedding model")
            [chosen], model = rows, self._loaded
            if model is None or model.fingerprint != chosen["fingerprint"]:
                model = self._loaded = _load(Path(chosen["folder"]))
            if model.fingerprint != chosen["fingerprint"]:  # The folder's files were replaced.
                with self._database.transaction():
                    if self._database.rows("SELECT * FROM embedding_model") == rows:
                        self._choose(chosen, model)
            return chosen, model

    def _choose(self, chosen: Record, model: "EmbeddingModel") -> None:
        with self._database.transaction():
            self._database.rows(f"DELETE FROM embeddings WHERE NOT {_IS_CHOSEN}", model.fingerprint)
            row = chosen | {"id": 1, "fingerprint": model.fingerprint}
            self._database.insert("embedding_model", row, replace=True)
        self._loaded = model

    def _waiting(self, only: Filter) -> list[int]:
        condition, values = only.sql()
        rows = self._database.rows(
            f"SELECT id FROM observations WHERE {condition} AND {_LACKS_VECTORS}", *values
        )
        return sorted((row["id"] for row in rows), reverse=True)

    def _embed(self, model: "EmbeddingModel", ids: list[int], most_passages: float) -> None:
        """The model runs outside any transaction, so no writer waits for it."""
        unread, passages = iter(ids), 0
        while passages < most_passages:
            batch, commit_at = [], min(passages + _PASSAGES_PER_COMMIT, most_passages)
            while passages < commit_at and (next_id := next(unread, None)):
                for row in self._database.rows(
                    f"SELECT id, title, content FROM observations WHERE id = ? AND {_LACKS_VECTORS}", next_id
                ):
                    vectors = model.embed(row["title"], row["content"])
                    batch.append((b"".join(vectors), *row.values(), model.fingerprint))
                    passages += len(vectors)
            if not batch:
                return
            with self._database.transaction():
                for values in batch:
                    # A memory that was edited or deleted meanwhile gets no vectors of its old text.
                    self._database.rows(
                        f"""REPLACE INTO embeddings SELECT id, ? FROM observations
                            WHERE id = ? AND title = ? AND content = ? AND {_IS_CHOSEN}""",
                        *values,
                    )

    def _scan(self, model: "EmbeddingModel", query: bytes, only: Filter) -> dict[int, float]:
        condition, values = only.sql()
        page = f"""SELECT id, vectors FROM embeddings CROSS JOIN observations ON id = observation_id
                   WHERE observation_id > ? AND length(vectors) AND {condition} AND {_IS_CHOSEN}
                   ORDER BY observation_id LIMIT {_ROWS_PER_READ}"""
        by_id: dict[int, float] = {}
        while rows := self._database.rows(page, next(reversed(by_id), 0), *values, model.fingerprint):
            cosines = model.similarities(query, [row["vectors"] for row in rows])
            by_id.update(zip((row["id"] for row in rows), cosines, strict=True))
        return by_id


def _load(folder: Path) -> "EmbeddingModel":
    from cortex_ref.memory.embedding_model import EmbeddingModel

    return EmbeddingModel(folder)
