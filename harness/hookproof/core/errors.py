"""Errors that end a run, and the exit codes of the command line."""

from enum import IntEnum


class Exit(IntEnum):
    PASS = 0
    FAIL = 1
    USAGE = 2
    BUG = 3
    BLOCKED = 127


class UsageError(Exception):
    """Bad arguments or configuration, or no plugin at the path."""


class Blocked(Exception):
    """This machine lacks something that the run needs."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class NotExercised(Exception):
    """Raised by a contract that had nothing to judge. Its result is `skip`."""
