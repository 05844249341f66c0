"""This suite has no contract yet, and recognises nothing."""

from hookproof import Suite

SUITE: Suite[None] = Suite("prism", "", lambda _: (), lambda *_: None)
MANAGER_SUITE: Suite[None] = Suite("prism", "", lambda _: (), lambda *_: None)
