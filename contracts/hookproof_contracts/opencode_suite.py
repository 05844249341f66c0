"""What `--changed` watches for an OpenCode plugin."""

from collections.abc import Iterable
from pathlib import Path

from hookproof import Blocked, Suite, Target, UsageError
from hookproof.model.suite import Evidence


class OpenCodeSuite(Suite[Evidence]):
    """A suite of OpenCode plugins, whose imports may lead out of their folders."""

    def files_for(self, target: Target) -> Iterable[Path]:
        from hookproof.hosts.opencode.plugin import LoadedPlugin

        try:
            return LoadedPlugin(target).depends_on
        except (Blocked, UsageError):
            return [Path(target.root.anchor)]  # any change may be to blame, and the check says what is wrong
