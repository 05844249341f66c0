"""This suite has no contract yet, and recognises nothing."""

from hookproof import Suite

SUITE: Suite[None] = Suite("mcp", "", lambda _: (), lambda *_: None)
