"""Relations between observations. Each has a direction, and walks follow it both ways."""

from collections.abc import Iterable, Iterator

from cortex_ref.graph_walk import Reached, walk
from cortex_ref.memory import fields as check
from cortex_ref.memory.database import Database
from cortex_ref.memory.errors import Invalid
from cortex_ref.memory.fields import Fields, Record
from cortex_ref.memory.observations import SOURCES, Observations

RELATIONS = ("references", "relates_to", "follows", "supersedes", "contradicts")


class Graph:
    def __init__(self, database: Database, observations: Observations) -> None:
        self._database = database
        self._observations = observations

    def relate(self, from_id: int, to_id: int, fields: Fields) -> Record:
        """Add a relation, or replace the one of the same type between the same two."""
        if from_id == to_id:
            raise Invalid("an observation cannot be related to itself")
        relation = {
            "from_id": from_id,
            "to_id": to_id,
            "relation_type": check.choice(fields, "relation_type", RELATIONS),
            "weight": fields["weight"],
            "confidence": check.confidence(fields),
            "source": check.optional_text(fields, "source") or SOURCES[0],
            "reasoning": check.optional_text(fields, "reasoning"),
        }
        with self._database.transaction():
            self._observations.get(from_id)
            self._observations.get(to_id)
            self._database.insert("relations", relation, replace=True)
        return relation

    def relations(self, observation_id: int) -> list[Record]:
        """Heaviest first."""
        return self._database.rows(
            "SELECT * FROM relations WHERE from_id = ? OR to_id = ? ORDER BY weight DESC, rowid",
            observation_id,
            observation_id,
        )

    def around(self, starts: Iterable[int], depth: int) -> Iterator[Reached[int]]:
        return walk(starts, self._neighbours, depth)

    def path(self, from_id: int, to_id: int, max_depth: int, max_visited: int) -> list[int]:
        """The fewest steps from one to the other, both included. Empty if there is none within the depth."""
        self._observations.get(from_id)
        self._observations.get(to_id)
        if from_id == to_id:
            return [from_id]
        came_from: dict[int, int] = {}
        for step in self.around([from_id], max_depth):
            if len(came_from) == max_visited:
                raise Invalid(f"no path was found among the nearest {max_visited}; raise max_visited")
            came_from[step.node] = step.via
            if step.node == to_id:
                path = [to_id]
                while path[-1] != from_id:
                    path.append(came_from[path[-1]])
                return path[::-1]
        return []

    def _neighbours(self, node: int) -> list[int]:
        return [each["to_id" if each["from_id"] == node else "from_id"] for each in self.relations(node)]
