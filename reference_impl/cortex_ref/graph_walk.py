"""Breadth-first walks, for the graph of memories and the graph of code alike."""

from collections import deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

Node = TypeVar("Node", bound=Hashable)


class Reached(NamedTuple, Generic[Node]):
    node: Node
    depth: int
    via: Node


def walk(
    starts: Iterable[Node], neighbours: Callable[[Node], Iterable[Node]], max_depth: int | None = None
) -> Iterator[Reached[Node]]:
    """Each node that the starts lead to, once, nearest first. The starts themselves are left out."""
    waiting = deque((start, 0) for start in starts)
    seen = {start for start, _ in waiting}
    while waiting:
        node, depth = waiting.popleft()
        if depth == max_depth:
            return
        for neighbour in neighbours(node):
            if neighbour not in seen:
                seen.add(neighbour)
                waiting.append((neighbour, depth + 1))
                yield Reached(neighbour, depth + 1, node)
