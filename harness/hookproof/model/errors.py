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


class Disturbed(Blocked):
    """The machine's load ran out a deadline of the plugin's own. A lab then does the work again."""

    def __init__(self, what: str) -> None:
        super().__init__(
            f"This machine is too busy to judge the plugin: {what}.", "check again, or with --jobs 1"
        )


class NotExercised(Exception):
    """Raised by a contract that had nothing to judge, since it does not apply. Its result is `skip`."""


class CouldNotTest(NotExercised):
    """The contract applies, and hookproof could not exercise it. Its result is `skip`, as untested."""
