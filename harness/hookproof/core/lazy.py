"""Put off slow work: a cached property, and a late import."""

from collections.abc import Callable
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Python 3.11's `cached_property` has one lock for all instances, so plugins would take turns."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


def late(name: str) -> Callable[..., Any]:
    """Stands for the function or class `module:name`, which is imported when it is first called."""
    return lambda *arguments: resolve_name(name)(*arguments)
