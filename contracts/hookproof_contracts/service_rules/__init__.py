"""Port and privacy contracts, for any plugin that gives its own names in hookproof.toml."""

from typing import Any

from hookproof import Suite, Target
from hookproof.core.lazy import late
from hookproof.hosts import claude_code as claude_code_host
from hookproof.hosts import opencode as opencode_host
from hookproof.hosts.claude_code.discover import discover as discover_claude_code
from hookproof.hosts.opencode.discover import discover as discover_opencode


def _is_configured(target: Target) -> bool:
    from hookproof.core.config import read_config

    config = read_config(target.root)
    return bool(config.port or config.private_tag)


SUITE: Suite[Any] = Suite(
    "service-rules",
    claude_code_host.HOST,
    discover_claude_code,
    late(f"{__name__}.claude_code:AnyService"),
    _is_configured,
    topics=[f"{__name__}.private_span"],
)
OPENCODE_SUITE: Suite[Any] = Suite(
    "service-rules",
    opencode_host.HOST,
    discover_opencode,
    late(f"{__name__}.opencode:AnyService"),
    _is_configured,
    topics=[f"{__name__}.leaks"],
)

__all__ = ["OPENCODE_SUITE", "SUITE"]
