"""The failure that is a server's own."""

from cortex_ref.memory.errors import CortexError


class ServerError(CortexError):
    """A server gave no result. `code` says why in a word, such as `timeout`, `crashed` or `flooded`."""

    status = 502

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
