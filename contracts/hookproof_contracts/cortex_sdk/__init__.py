"""This suite has no contract yet, and recognises nothing."""

from hookproof import Suite

SUITE: Suite[None] = Suite("cortex-sdk", "", lambda _: (), lambda *_: None)
