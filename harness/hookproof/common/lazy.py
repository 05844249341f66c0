"""A cached property for objects that several threads have."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

Value = TypeVar("Value")


class lazy(Generic[Value]):
    """Python 3.11's `cached_property` has one lock for all instances, so plugins would take turns."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        value = instance.__dict__[self._compute.__name__] = self._compute(instance)
        return value


class played_once(lazy[Value]):
    """For work that gathers evidence. An error is kept too, so that a judge never does the work again."""

    def __get__(self, instance: object, owner: type | None = None) -> Value:
        errors = instance.__dict__.setdefault("_errors", {})
        if self in errors:
            raise errors[self]
        try:
            return super().__get__(instance, owner)
        except Exception as error:
            errors[self] = error
            raise
