"""The experiment that shows whether a plugin loads only with some variable."""

from collections.abc import Callable, Mapping

from hookproof.diagnosis.settings import Attempt, lacked, read_without_default
from hookproof.hosts.opencode.plugin import LoadedPlugin
from hookproof.hosts.opencode.trace import Call, OpenCodeTrace

LOADING = ("import", "factory", "setup")


def suspects(plugin: LoadedPlugin) -> list[str]:
    return read_without_default(script.code for script in plugin.scripts.values())


def lacked_to_load(
    plugin: LoadedPlugin, bare: OpenCodeTrace, play: Callable[[Mapping[str, str]], OpenCodeTrace]
) -> list[str]:
    """The variables with which more of it loads. Its session is then played with them."""
    thrown = "\n".join(call.error.message for call in failed_loads(bare) if call.error)
    if _loaded(bare) >= len(plugin.modules) and not failed_loads(bare):
        return []

    def attempt(values: Mapping[str, str]) -> Attempt:
        return Attempt(_loaded(play(values)) > _loaded(bare), None, thrown)

    return lacked(Attempt(False, None, thrown), suspects(plugin), (), attempt)


def failed_loads(trace: OpenCodeTrace) -> list[Call]:
    return [call for call in trace.calls if call.hook in LOADING and call.error]


def _loaded(trace: OpenCodeTrace) -> int:
    return len(trace.loaded)
