"""For a contract that is written as steps, each of which expects something."""


class BrokenPromise(Exception):
    """The first broken promise ends a scenario, since later steps build on it."""


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise BrokenPromise(otherwise)
