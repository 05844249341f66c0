"""This suite has no contract yet, and recognises nothing."""

from hookproof import Suite

SUITE: Suite[None] = Suite("agent-plugin", "", lambda _: (), lambda *_: None)
LOADER_SUITE: Suite[None] = Suite("agent-plugin-loader", "", lambda _: (), lambda *_: None)
