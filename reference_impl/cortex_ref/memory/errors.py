"""Failures that a caller can act on, each with its HTTP status and wire code."""


class CortexError(Exception):
    status = 500
    code = "internal"


class Invalid(CortexError):
    status = 400

    def __init__(self, message: str, code: str = "validation") -> None:
        super().__init__(message)
        self.code = code


class Forbidden(CortexError):
    status = 403
    code = "forbidden"


class NotFound(CortexError):
    status = 404
    code = "not_found"


class Conflict(CortexError):
    status = 409
    code = "conflict"


class Unavailable(CortexError):
    status = 503
    code = "unavailable"
