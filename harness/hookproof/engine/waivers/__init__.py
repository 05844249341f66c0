"""Findings that an author has accepted for now, each with a reason. Every check imports this much."""

from typing import Any

from hookproof.model.suite import Suite

WAIVERS = "hookproof-waivers.toml"
STALE = "waiver.stale"

# It finds no target of its own: each job judges the waivers of its contracts.
SUITE: Suite[Any] = Suite("waivers", "hookproof", lambda _: (), lambda *_: None, topics=[f"{__name__}.stale"])
