"""A file's statements. Each counts as the line on which it starts."""

from abc import ABC, abstractmethod

from hookproof.coverage.hits import Hits


class Statements(ABC):
    lines: frozenset[int]
    loads_unseen = False  # a tracer notes nothing when the file is only loaded

    @abstractmethod
    def ran(self, hits: Hits) -> frozenset[int] | str:
        """The lines that ran, or why the hits cannot tell."""
